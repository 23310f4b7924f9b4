import json
import os
import random
import shutil
import time

import psutil

from heeler.log import store
from heeler.log.clock import rfc3339
from heeler.sources.plain_stream import PlainStream
from tests.support.machine import HEELER, eventually
from tests.support.plain import END, PROMPT, START, fresh, repeated, stop, usage

LOOPING = (START, PROMPT, *repeated(5))


def test_prints_each_change_and_records_incidents(machine):
    watchdog = machine.watch("--json")
    for events, status in (
        ((START,), "IDLE"),
        ((PROMPT,), "OK"),
        (repeated(5), "LOOP"),
        (fresh(4), "OK"),
        ((stop(),), "COMPLETE"),
    ):
        machine.emit(*events)
        assert json.loads(watchdog.stdout.readline())["status"] == status
    assert [event["kind"] for event in machine.events() if event["source"] == "watchdog"] == ["incident", "recovered"]


def test_silence_alone_brings_a_stall(machine):
    machine.watch("--stall-threshold", "300ms")
    machine.emit(START, PROMPT)
    assert eventually(lambda: machine.events("incident"))[0]["status"] == "STALL"


def test_one_instance_a_home(machine):
    first = machine.watch()
    eventually((machine.state / "heartbeat.json").exists)
    assert f"already runs for this home (pid {first.pid})" in machine.heeler("watch", code=2).stderr
    assert f"the watchdog runs (pid {first.pid}" in machine.heeler("doctor", code=None).stdout


def test_damaged_logs_stop_no_other(machine):
    sessions = machine.state / "sessions"
    sessions.mkdir(parents=True)
    (sessions / "noise.jsonl").write_bytes(random.Random(1).randbytes(50_000))
    (sessions / "folder.jsonl").mkdir()
    wrong = [
        {"kind": kind, "v": 1, "id": [], "tokens": 5, "key": {}} for kind in ("call", "usage", "incident", "alert")
    ]
    wrong += [{"kind": "incident", "v": 1, "id": 7}, {"kind": "prompt", "v": 1}]
    wrong += [
        {"kind": "start", "v": 1, "process": {"pid": "x"}, "cwd": 5, "transcript": [1], "settings": {"project": 1}}
    ]
    (sessions / "types.jsonl").write_text("".join(json.dumps(line) + "\n" for line in wrong))
    watchdog = machine.watch()
    machine.emit(*LOOPING)
    eventually(lambda: '"incident"' in (sessions / "s.jsonl").read_text())
    assert watchdog.poll() is None
    for command in ("status", "check", "report"):
        assert machine.rows(command)[0]["status"] == "LOOP"


def test_broken_config_keeps_the_last_good_one(machine):
    machine.configure("repeat_threshold = 3")
    watchdog = machine.watch()
    eventually((machine.state / "heartbeat.json").exists)
    machine.configure("repeat_threshold = ")
    assert "last good settings" in watchdog.stderr.readline()
    machine.emit(START, PROMPT, *repeated(3))
    assert eventually(lambda: machine.events("incident"))[0]["status"] == "LOOP"


def test_home_deleted_and_made_again(machine):
    watchdog = machine.watch()
    machine.emit(*LOOPING)
    eventually(lambda: machine.events("incident"))
    machine.state.rename(machine.folder / "gone")
    shutil.rmtree(machine.folder / "gone", ignore_errors=True)
    machine.emit(START, PROMPT, END)
    assert eventually(lambda: machine.events("incident"))[0]["status"] == "FAILED"
    assert watchdog.poll() is None


def test_full_disk_loses_no_incident_and_repeats_no_alert(machine, webhook):
    """A limit on file size makes the watchdog's appends fail, as a full disk does, and can be lifted again."""
    webhook.answering.clear()
    machine.emit(*LOOPING, session="a")
    watchdog = machine.watch()
    eventually(lambda: webhook.waiting)
    psutil.Process(watchdog.pid).rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
    webhook.answering.set()
    assert "File too large" in watchdog.stderr.readline()
    machine.emit(*LOOPING, session="b")
    assert "cannot judge" in watchdog.stderr.readline()
    psutil.Process(watchdog.pid).rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    eventually(lambda: len(machine.events("alert")) == 2)
    assert (webhook.titles(), len(machine.events("incident"))) == (["LOOP", "LOOP"], 2)


def test_truncated_and_replaced_transcript_counts_nothing_twice(wired):
    transcript = wired.folder / "t.jsonl"
    wired.hook("SessionStart", transcript_path=str(transcript))

    def line(number):
        message = {"id": f"m{number}", "usage": {"input_tokens": 1}, "content": []}
        return json.dumps({"type": "assistant", "timestamp": rfc3339(began + number / 100), "message": message}) + "\n"

    began = time.time()
    for lines, total in ((range(600), 600), (range(10), 600), (range(5, 602), 602)):
        transcript.write_text("".join(map(line, lines)))
        assert wired.row()["tokens"]["input"] == total
    shutil.rmtree(wired.state / "cache")
    assert wired.row()["tokens"]["input"] == 602


def test_reboot_is_a_failure(wired):
    wired.hook("UserPromptSubmit")
    log = wired.logs()[0]
    log.write_text(log.read_text().replace(f'"boot":"{wired.events()[0]["boot"]}"', '"boot":"earlier"'))
    assert wired.row()["reason"] == "the machine restarted in the middle of a turn"


def test_cron_subtracts_sleep(machine):
    machine.emit(START, PROMPT)
    slept = [event | {"timestamp": rfc3339(time.time() - 8 * 3600)} for event in machine.events()]
    machine.logs()[0].write_text("".join(json.dumps(event) + "\n" for event in slept))
    assert machine.row()["status"] == "OK"


def test_ignore_rules_and_one_that_never_ends(machine):
    machine.configure("""ignore = ['.preview | startswith("npm")', 'select(.preview == "make") | until(false; .)']""")
    machine.emit(*LOOPING)
    assert machine.row()["status"] == "OK"
    machine.emit(*repeated(5, "make"))
    ran = machine.heeler("check", code=1)
    assert "did not finish" in ran.stderr
    assert ran.stdout.startswith("LOOP")


def test_budget_over_all_sessions_survives_a_deleted_cache(machine):
    machine.configure("max_hourly_usd = 5\n[prices.'my-*']\ninput = 3\noutput = 15")
    machine.emit(
        START, PROMPT, usage(1_000_000, model="my-model", timestamp=time.time() - 7200), stop(), END, session="old"
    )
    machine.emit(START, PROMPT, usage(1_000_000, model="my-model"), stop(), END, session="a")
    assert {row["status"] for row in machine.rows("check")} == {"COMPLETE"}
    shutil.rmtree(machine.state / "cache")
    machine.emit(START, PROMPT, usage(1_000_000, model="my-model"), session="b")
    reason = machine.row("check", "b")["reason"]
    assert reason == "all sessions cost an estimated $6.00 in the last hour, over the budget of $5.00"


def test_model_with_no_price_is_named(machine):
    machine.configure("max_usd = 5")
    machine.emit(START, PROMPT, usage(1000, model="claude-haiku-4-5"), usage(1000, model="unheard-of"))
    row = machine.row()
    assert (row["estimated_usd"], row["unpriced_models"]) == (0.001, ["unheard-of"])
    assert "no price for unheard-of" in machine.heeler("doctor", code=1).stdout


def test_kill_on_a_long_stall_is_an_opt_in(wired):
    agent = wired.start("sleep", "600")
    wired.hook("UserPromptSubmit", env={"CLAUDE_PID": str(agent.pid)})
    wired.configure("guard = true")
    wired.heeler("check", "--stall-threshold", "1ms", code=1)
    assert agent.poll() is None
    wired.configure("kill_stalled = true")
    wired.heeler("check", "--stall-threshold", "1ms", code=1)
    assert agent.wait(30) == -15
    assert wired.row()["reason"].startswith("killed by heeler: waiting on the model")


def test_kill_spares_a_pid_that_is_no_longer_the_agent(wired):
    bystander = wired.start("sleep", "600")
    wired.hook("UserPromptSubmit", env={"CLAUDE_PID": str(bystander.pid)})
    log = wired.logs()[0]
    log.write_text(log.read_text().replace('"born":"', '"born":"1'))
    assert "already ended" in wired.heeler("kill", "s").stderr
    assert bystander.poll() is None


def test_note_reaches_a_session_that_a_pause_of_all_halted(wired):
    wired.hook("UserPromptSubmit")
    wired.heeler("pause", "--all")
    assert "paused all sessions" in wired.hook("PreToolUse", tool_name="Bash").stdout
    assert "claude --resume s" in wired.heeler("resume", "--all", "--note", "Use staging.").stdout
    assert "Use staging." in wired.hook("UserPromptSubmit").stdout


def test_pause_outlives_its_directive(wired):
    wired.hook("UserPromptSubmit")
    wired.heeler("pause", "s")
    shutil.rmtree(wired.state / "directives")
    wired.heeler("check")
    assert json.loads(wired.hook("PreToolUse", tool_name="Bash").stdout)["continue"] is False


def test_killed_at_random_moments_it_loses_no_incident_or_pause(machine, webhook):
    kills = int(os.environ.get("TEST_KILLS", 12))
    machine.configure("guard = true\nalert_limit = 0\n" + webhook.table())
    chance = random.Random(7)
    for number in range(kills):
        watchdog = machine.watch()
        stream = PlainStream(f"s{number}", live=True)
        for event in (*LOOPING, *repeated(2)):
            store.append(str(machine.state / "sessions" / f"s{number}.jsonl"), [stream.take(event)])
        time.sleep(chance.uniform(0, 0.1) ** 2 * 60)  # the random moment
        watchdog.kill()
        watchdog.wait()
    rows = machine.rows("check")
    assert [(row["status"], row["paused"], len(row["incidents"])) for row in rows] == [("LOOP", True, 1)] * kills
    assert len(list((machine.state / "directives").glob("*.json"))) == kills
    alerted = [message["message"].partition("Session: ")[2].split()[0] for message in webhook.received]
    assert set(alerted) == {f"s{number}" for number in range(kills)}
    assert len(alerted) <= 2 * kills, "only one in flight at each kill may be repeated"
    assert len(machine.events("alert")) == kills


def test_watchdog_script_once_in_a_bare_environment(wired):
    wired.emit(START, PROMPT, *repeated(3))
    script = ["env", "-i", f"HOME={wired.home}", f"SESSION_LOG={wired.logs()[0]}"]
    assert wired.run(*script, wired.state / "bin/watchdog.sh").stdout.startswith("OK")
    ran = wired.run(*script, "REPEAT_THRESHOLD=3", wired.state / "bin/watchdog.sh")
    assert (ran.returncode, ran.stdout.split()[0]) == (1, "LOOP")


def test_watchdog_script_loops_until_the_session_completes(wired):
    (wired.bin / "heeler").symlink_to(HEELER)
    wired.emit(START, PROMPT)
    settings = {"SESSION_LOG": "s", "CHECK_INTERVAL": "0.1", "STALL_THRESHOLD": "0.001"}
    script = wired.start(wired.state / "bin/watchdog.sh", "--loop", env=settings)
    assert script.stdout.readline().startswith("STALL")
    wired.emit(stop())
    assert script.wait(60) == 0
