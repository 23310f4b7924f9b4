-- Times are epoch milliseconds on the Worker's clock, and days are UTC days since the epoch.
-- D1 bills each index entry as a written row, so no column that every sync changes has an index.

CREATE TABLE machines (
  machine TEXT PRIMARY KEY,  -- TOKEN_NAME/MACHINE_ID, so that a token writes only its own rows
  host TEXT NOT NULL,
  sequence INTEGER NOT NULL,
  seen INTEGER NOT NULL,
  live INTEGER NOT NULL,     -- how many of its sessions are at work
  expected INTEGER,          -- when its next sync is due; NULL after a clean exit
  watched INTEGER NOT NULL DEFAULT 0,  -- whether `expected` is set
  doubted INTEGER,           -- the round that first found it late
  reported INTEGER,          -- its `seen` when it was reported silent
  claimed INTEGER NOT NULL DEFAULT 0  -- the round that is sending its alert
) WITHOUT ROWID;
-- Each CI job leaves a machine behind, and a round runs every minute.
CREATE INDEX machines_to_check ON machines (machine) WHERE watched OR reported IS NOT NULL;

CREATE TABLE sessions (
  session TEXT NOT NULL,
  machine TEXT NOT NULL,
  sequence INTEGER NOT NULL,
  live INTEGER NOT NULL,
  pause TEXT NOT NULL,       -- why it is paused, or empty
  active INTEGER NOT NULL,
  day INTEGER NOT NULL,      -- the last day on which it was live or active
  summary TEXT NOT NULL,
  conversation TEXT,         -- of the agent inside a run, which is the name in its model calls
  PRIMARY KEY (session, machine)
) WITHOUT ROWID;
CREATE INDEX sessions_by_day ON sessions (day);
CREATE INDEX sessions_by_conversation ON sessions (conversation) WHERE conversation IS NOT NULL;

CREATE TABLE commands (
  machine TEXT NOT NULL,
  session TEXT NOT NULL,
  action TEXT NOT NULL,
  id TEXT NOT NULL,
  note TEXT NOT NULL,
  incident TEXT,             -- the one that was open when the command was given
  created INTEGER NOT NULL,
  UNIQUE (machine, session, action)
);

CREATE TABLE usage (
  day INTEGER NOT NULL,
  owner TEXT NOT NULL,
  input INTEGER NOT NULL,
  output INTEGER NOT NULL,
  cache_read INTEGER NOT NULL,
  cache_write INTEGER NOT NULL,
  counted INTEGER NOT NULL,  -- all four since the budget was last restarted
  PRIMARY KEY (day, owner)
) WITHOUT ROWID;
