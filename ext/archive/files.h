/* Reading a local file without Python. Where there is no POSIX, every file goes the general way. */
#ifndef RICHSCAN_FILES_H
#define RICHSCAN_FILES_H

#include <stdint.h>

#if defined(__unix__) || defined(__APPLE__)
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* -1 if it cannot be opened, or is not the file with this inode. 0 asks for no such check. */
static inline int rs_open_file(const char *path, uint64_t inode) {
    struct stat status;
    /* A pipe that has taken the file's place must not block. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || !inode || (fstat(file, &status) == 0 && status.st_ino == inode)) return file;
    close(file);
    return -1;
}
#define rs_read_file(file, buffer, size, offset) pread(file, buffer, (size_t)(size), (off_t)(offset))
#define rs_close_file(file) close(file)
#else
#define rs_open_file(path, inode) (-1)
#define rs_read_file(file, buffer, size, offset) (-1)
#define rs_close_file(file) ((void)0)
#endif

#endif
