-- A database as the first release wrote it. Every later release must open it; never edit it.
PRAGMA application_id = 1349210734;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE accounts (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        folded_name TEXT NOT NULL UNIQUE,
        password_hash TEXT NOT NULL
    );
INSERT INTO "accounts" VALUES(1,'Ada','ada','$argon2id$v=19$m=8,t=1,p=1$kVmT+0lnJYKXWLgIIH1SYg$ikXxq9R62mp1ILLph/2BMl89uAf7qIYJ4XsbPMgEbZc');
INSERT INTO "accounts" VALUES(2,'Ben','ben','$argon2id$v=19$m=8,t=1,p=1$EMZ8mjQOAszZg69SJWV6kA$I+WxQ822svNyxRIH+A9CbwrHSXdBA7+Q9RUsrnpfeEY');
CREATE TABLE matches (id INTEGER PRIMARY KEY, result TEXT NOT NULL);
INSERT INTO "matches" VALUES(1,'{"code": "SFQVY", "mode": "race", "rules": "classic", "seed": 7, "started_at": 1800000000.0, "finished_at": 1800000000.0, "ended_idle": false, "players": [{"name": "Ada", "bot": null, "colour": 0, "status": "left", "place": 1, "score": 0, "cleared": 0, "moves": ["discard 26 16 17 45 23"]}, {"name": "Ben", "bot": null, "colour": 1, "status": "left", "place": 1, "score": 0, "cleared": 0, "moves": []}]}');
CREATE TABLE places (
        account INTEGER NOT NULL REFERENCES accounts,
        match INTEGER NOT NULL REFERENCES matches,
        place INTEGER NOT NULL,
        PRIMARY KEY (account, match)
    );
INSERT INTO "places" VALUES(1,1,1);
INSERT INTO "places" VALUES(2,1,1);
CREATE TABLE rooms (code TEXT PRIMARY KEY, state TEXT NOT NULL);
INSERT INTO "rooms" VALUES('N24SK','{"code": "N24SK", "settings": {"mode": "rounds", "rules": "classic", "seats": 4, "seed": 1}, "host": 1, "created_at": 1800001800.0, "active_at": 1800001800.0, "players": [{"name": "Ada", "colour": 0, "account": 1, "level": null, "ready": false, "gone": null}, {"name": "Easy Bot", "colour": 1, "account": null, "level": "easy", "ready": true, "gone": null}], "kicked": [], "started_at": 1800001800.0, "finished_at": null, "ended_idle": false, "rematch": null, "version": 4, "match": [[0, "play 24 44 23 10 50"]]}');
CREATE TABLE sessions (
        token_hash TEXT PRIMARY KEY,
        account INTEGER NOT NULL REFERENCES accounts,
        expires_at REAL NOT NULL
    );
CREATE INDEX sessions_by_account ON sessions (account, expires_at);
COMMIT;
