from tests.support import plain
from tests.support.machine import HEELER


def page_of(machine):
    script = (
        "import sys; from heeler.config.layers import Config; from heeler.views.trace import page;"
        "from heeler.watchdog.step import Stepper; print(page(Stepper(Config(), False).visit(sys.argv[1])))"
    )
    return machine.run(HEELER.with_name("python"), "-c", script, machine.logs()[0]).stdout


def test_page_has_the_verdict_and_keeps_text_inert(machine):
    machine.emit(plain.START, plain.PROMPT, *plain.repeated(6, "echo '<script>alert(1)</script>'"))
    page = page_of(machine)
    assert "<h1>LOOP" in page and "&lt;script&gt;" in page and "<script" not in page
