"""The start-up cost of `import richscan`. It is shown, and has no target."""


def test_import(backend, meter):
    def run():
        loaded = backend.python("-c", "import richscan; print(richscan.BACKEND)")
        assert loaded.decode().strip() == backend.name

    bare = meter.clock(lambda: backend.python("-c", "pass"))
    seconds = meter.race("import richscan", run, {"pass": bare}, rounds=7)

    meter.show("Start-up, ms", backend.name, {who: time * 1e3 for who, time in seconds.items()})
