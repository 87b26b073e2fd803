# Feeds plain JSON Lines on disk to the extractor, file after file, without taking the GIL between.
#
# Most transcripts are small, and threads that hand the GIL over at each open and read spend more
# time waiting than working. A piece with anything unusual about it is undone and left to the
# general reader, which starts it afresh and says what is wrong.

cdef extern from "archive/files.h" nogil:
    int rs_open_file(const char *, uint64_t)
    int64_t rs_read_file(int, void *, int64_t, int64_t)
    void rs_close_file(int)

cdef enum:
    # What was just read is still in the processor's cache when the filter gets to it.
    READ_STEP = 256 * 1024
    # A piece's last line most likely ends within this many bytes after the piece.
    OVERSHOOT = 16 * 1024
    # A block stops this far from what was read, so that the last line is in the last block.
    MARGIN = 256
    LONGEST_HELD_LINE = 4 << 20
    # A piece cannot pause, so it may fill the tables this many times over.
    OVERFILL = 8
    # `malloc` puts a large block 16 bytes into a page, and there some of AMD's processors copy a
    # file's pages four times as slowly.
    SKEW = 48

cdef struct FilePiece:
    const char *path
    const uint8_t *name
    int64_t name_size
    uint64_t inode
    # The size that the file was listed with. The last piece has no `stop`, which is -1.
    int64_t size
    int64_t start
    int64_t stop


cdef bint read_piece(
    Extraction *state, Array *buffer, int file, const FilePiece *piece
) noexcept nogil:
    cdef int64_t offset = max(piece.start - 1, 0), first = 0, filled = 0, wanted, count, end
    cdef uint8_t *data
    cdef bint ended, done, begun = False
    cdef Lines lines
    cdef char head[2]
    if piece.start and not (rs_read_file(file, head, 2, 0) == 2 and memcmp(head, b'{"', 2) == 0):
        return False
    while filled <= min(<int64_t>LONGEST_HELD_LINE, state.program.max_entry):
        wanted = READ_STEP
        if piece.stop >= 0:
            wanted = min(wanted, max(piece.stop - offset - filled, 0) + OVERSHOOT)
        buffer.count = SKEW + filled
        if room_in(buffer, wanted) == NULL:
            return False
        data = <uint8_t *>buffer.items + SKEW
        if (count := rs_read_file(file, data + filled, wanted, offset + filled)) < 0:
            return False
        filled, ended = filled + count, count < wanted
        if ended and offset + filled < piece.size:
            return False
        if not begun:
            first, begun = find_byte(data, c'\n', 0, filled) + 1 if piece.start else 0, True
            if first > filled if piece.start else filled < 2 or memcmp(data, b'{"', 2) != 0:
                return False
        end, done = filled, ended
        if piece.stop >= 0:
            end = find_byte(data, c'\n', min(max(piece.stop - 1 - offset, 0), filled), filled) + 1
            done = end <= filled
            # Else the file's last line may be this piece's.
            if (done or ended) and offset + end + MARGIN >= piece.size:
                return False
        if not done:
            end = line_start_in(data, first, max(filled - MARGIN, first))
        ended = done and piece.stop < 0
        lines = Lines(data, first, end, filled, offset, 0, ended, ended, OVERFILL)
        read_lines(state, &lines)
        if lines.position < end or state.paused:
            return False
        if done:
            return True
        memmove(data, data + end, filled - end)
        offset, filled, first = offset + end, filled - end, 0
    return False


cdef int64_t read_pieces(
    Extraction *state, Array *buffer, const FilePiece *pieces, int64_t count
) noexcept nogil:
    """How many were read, before one that is unusual or before the tables were full."""
    cdef const FilePiece *piece
    cdef int64_t index
    cdef TableEnd records, events
    cdef bint whole
    cdef int file
    for index in range(count):
        piece = pieces + index
        if is_full(state, 1):
            return index
        file = rs_open_file(piece.path, piece.inode if piece.start or piece.stop >= 0 else 0)
        if file < 0:
            return index
        records, events = end_of_table(state.records), end_of_table(state.events)
        start_file(state, piece.name, piece.name_size, piece.start > 0)
        whole = read_piece(state, buffer, file, piece)
        rs_close_file(file)
        if not whole:
            rewind_table(state.records, records)
            rewind_table(state.events, events)
            state.paused = buffer.failed = False
            return index
        end_file(state)
    return count
