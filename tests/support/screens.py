"""Screens recorded from the real clients at 100 columns, and the status of each (model-labelled)."""

from tests.support.machine import ROOT

SCREENS = ROOT / "tests" / "fixtures" / "screens"
_LABELS = {
    "claude-code": {
        "OK": "api-hang-1 api-hang-2 retry-401 retry-429 retry-500 retry-500-early tool-running working-1 working-2"
        " detailed-transcript-working",
        "BLOCKED": "ask-user-question exit-plan-mode permission-bash permission-bash-2 permission-edit trust"
        " settings-comment settings-unknown-event",
        "FAILED": "failed-402 failed-403 failed-429 failed-500",
        "COMPLETE": "failed-all hook-halt idle-60s idle-after-turn",
        "IDLE": "background-shell default-mode idle-fresh interrupt-api interrupt-tool permission-denied",
    },
    "codex": {
        "OK": "reconnecting working-api-hang working-command",
        "BLOCKED": "approve-command approve-patch hooks-review model-upgrade-dialog trust-folder",
        "FAILED": "api-error",
        "COMPLETE": "idle-done long-answer",
        "IDLE": "approval-declined exited hooks-browser idle-fresh interrupted",
    },
    "gemini": {
        "OK": "working-api-hang working-with-model-hooks",
        "BLOCKED": "approve-command approve-edit loop-dialog trust-folder",
        "FAILED": "api-error",
        "COMPLETE": "idle-done long-answer",
        "IDLE": "idle-fresh",
    },
    "aider": {
        "OK": "api-error-403 working-api-hang",
        "BLOCKED": "prompt-create-file prompt-gitignore prompt-run-command",
        "FAILED": "api-error-400",
        "COMPLETE": "idle-done",
        "IDLE": "idle-fresh",
    },
}
RECORDED = {
    f"{agent}/{name}": status
    for agent, labels in _LABELS.items()
    for status, names in labels.items()
    for name in names.split()
}
