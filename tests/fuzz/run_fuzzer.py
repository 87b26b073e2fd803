"""Run one target under atheris: `run_fuzzer.py TARGET FOLDER [libFuzzer options]`.

The corpus grows in FOLDER. An input that fails is saved in `findings/TARGET`, where the tests
replay it.
"""

import sys
from pathlib import Path

import atheris

TESTS = Path(__file__).parents[1]
sys.path += [str(TESTS / "support")]

with atheris.instrument_imports(include=["richscan"]):
    import generated
    from fuzz_targets import TARGETS

name, folder, *options = sys.argv[1:]
target, seeds = TARGETS[name]
corpus, findings = Path(folder, name), TESTS / "fuzz" / "findings" / name
for path in (corpus, findings):
    path.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds()):
    (corpus / f"seed-{number}").write_bytes(seed)

words = [generated.to_bytes(word) for family in generated.DIALECT_FAMILIES for word in family]
dictionary = corpus.with_suffix(".dict")
dictionary.write_text("".join('"\\x' + word.hex(" ").replace(" ", "\\x") + '"\n' for word in words))

defaults = [f"-dict={dictionary}", f"-artifact_prefix={findings}/", "-max_len=600", "-timeout=120"]
# Without this, the few inputs that are stretched to the limit take all the time.
defaults.append("-entropic_scale_per_exec_time=1")
# Instrumented, the twin takes seconds over those, and that is no finding.
defaults.append("-report_slow_units=120")
atheris.Setup([sys.argv[0], *defaults, *options, str(corpus)], target)
atheris.Fuzz()
