// The Online screen outside a room: signing in, creating and joining rooms, and past matches.
"use strict";

/**
 * @typedef {{code: string, phase: string, mode: string, players: string[]}} RoomSummary
 * @typedef {{name: string | null, rooms: RoomSummary[]}} Profile
 * @typedef {Outcome & {id: number, mode: string, started_at: number,
 *   finished_at: number}} PastMatch
 * @typedef {{played: number, won: number, matches: PastMatch[], more: boolean}} MatchHistory
 */

const Online = (() => {
  const { h, button, panel } = Dom;
  const CODE = /^[A-HJ-NP-Z2-9]{5}$/;
  const CODE_RULE = "A room code has 5 letters and digits, with no 0, O, 1 or I.";
  /** Undefined until the server has said who we are. @type {Profile | undefined} */
  let me;
  /** @type {MatchHistory | null} */
  let history = null;
  /** @type {string | null} */
  let wantedRoom = null;
  let unreachable = location.protocol === "file:";
  let signInError = "";
  const newRoom = { mode: "race", seats: 4, seed: /** @type {number | null} */ (null) };

  /** @param {ReturnType<typeof Network.asRefusal>} refusal */
  function report(refusal) {
    if (refusal.code === "signed-out") become({ name: null, rooms: [] });
    else Notices.refuse(refusal.message);
  }

  /** The server's answer, or null once the player has been told why there is none.
   * @param {string} path @param {object} [body] */
  function ask(path, body) {
    return Network.request(path, body).catch((refusal) => {
      report(refusal);
      return null;
    });
  }

  /** @param {ReturnType<typeof Network.asRefusal>} refusal why a room would not have us */
  function turnedAway(refusal) {
    if (refusal.code === "signed-out") return report(refusal);
    const dismiss = button("OK", () => Notices.banner("room", null));
    Notices.banner("room", [h("span", null, `Room ${wantedRoom}: ${refusal.message}`), dismiss]);
    return App.go({ room: null });
  }

  /** @param {Profile} profile */
  async function become(profile) {
    if (profile.name !== me?.name) history = null;
    [me, unreachable, signInError] = [profile, false, ""];
    Room.open(me.name ? wantedRoom : null);
    App.render();
    if (!me.name || wantedRoom) return;
    history = await ask("matches");
    App.render();
  }

  /** @param {string | null} room */
  async function open(room) {
    wantedRoom = room;
    if (room) Notices.banner("room", null);
    if (location.protocol === "file:") return;
    Room.open(me?.name ? room : null);
    try {
      await become(await Network.request("me"));
    } catch {
      unreachable = !me;
      App.render();
    }
  }

  function close() {
    wantedRoom = null;
    Room.open(null);
  }

  /** @param {SubmitEvent} event */
  function submitted(event) {
    event.preventDefault();
    return Object.fromEntries(new FormData(/** @type {HTMLFormElement} */ (event.currentTarget)));
  }

  /** @param {SubmitEvent} event */
  async function signIn(event) {
    const route = event.submitter?.getAttribute("value") ?? "sign-in";
    try {
      await become(await Network.request(route, submitted(event)));
    } catch (error) {
      signInError = Words.cause(error);
      App.render();
    }
  }

  function signInForm() {
    /** @param {string} label @param {Record<string, unknown>} attributes */
    const field = (label, attributes) =>
      h(
        "label.lines",
        null,
        h("span.label", null, label),
        h("input", { required: true, ...attributes }),
      );
    const why = wantedRoom
      ? `join room ${wantedRoom}`
      : "play with friends, each on their own device";
    const form = h(
      "form.settings",
      { onsubmit: signIn },
      h("p.quiet", null, `Sign in to ${why}. A new account needs only a name and a password.`),
      field("Name", { name: "name", autocomplete: "username", autocapitalize: "none" }),
      field("Password", { name: "password", type: "password", autocomplete: "current-password" }),
      signInError && h("p.failed", { role: "alert" }, signInError),
      h(
        "div.row",
        null,
        h("button.primary", { value: "sign-in" }, "Sign in"),
        h("button", { value: "register" }, "Create account"),
      ),
    );
    return h("div.narrow", null, panel("Play online", form));
  }

  function noServer() {
    return h(
      "div.narrow",
      null,
      panel(
        "Online play needs the game's server",
        h(
          "p",
          null,
          "None answers at this address. To host one, run this and open the link it prints:",
        ),
        h("pre.moves", null, "python3 -m poker_run serve"),
        h("p.quiet", null, "Solo, vs Bot and Replay work without it."),
        location.protocol !== "file:" && h("div.row", null, button("Try again", App.refresh)),
      ),
    );
  }

  function createPanel() {
    const settings = () => ({ ...newRoom, rules: Saves.preferences.rules });
    const create = async () => {
      const room = await ask("rooms", settings());
      if (room) App.go({ room: room.code });
    };
    const go = button("Create room", create, { class: "primary" });
    return panel("New room", Lobby.settingsForm(settings(), choose), h("div.row", null, go));
  }

  /** @param {Partial<RoomSettings>} changes to the room that would be created */
  function choose({ rules, ...changes }) {
    if (rules) Saves.prefer({ rules });
    Object.assign(newRoom, changes);
    App.render();
  }

  /** @param {string} text @returns {string | null} null, with a notice, unless it is a room code */
  function parseCode(text) {
    const code = text
      .replace(/^.*room=/, "")
      .trim()
      .toUpperCase();
    if (!CODE.test(code)) Notices.refuse(CODE_RULE);
    return CODE.test(code) ? code : null;
  }

  /** @param {RoomSummary[]} rooms */
  function joinPanel(rooms) {
    const join = (/** @type {SubmitEvent} */ event) => {
      const room = parseCode(String(submitted(event).code));
      if (room) App.go({ room });
    };
    const input = {
      name: "code",
      "aria-label": "Room code",
      placeholder: "CODE",
      autocomplete: "off",
    };
    const rows = rooms.map(({ code, phase, mode, players }) =>
      h(
        "li",
        { key: code },
        h(
          "span.lines",
          null,
          h("b", null, `${code} · ${Words.MATCH_MODES[mode]} · ${phase}`),
          h("span.quiet", null, players.join(", ")),
        ),
        button("Return", () => App.go({ room: code }), { class: "slim" }),
      ),
    );
    return panel(
      "Join a room",
      h("form.row", { onsubmit: join }, h("input.code", input), h("button", null, "Join")),
      rows.length > 0 && [h("h3", null, "Your rooms"), h("ul.list", null, rows)],
    );
  }

  /** @param {PastMatch} match */
  function pastMatch(match) {
    const you = match.players.find((player) => player.name === me?.name) ?? match.players[0];
    const when = (/** @type {number} */ seconds) =>
      new Date(seconds * 1000).toLocaleString(undefined, {
        dateStyle: "medium",
        timeStyle: "short",
      });
    const others = match.players.filter((player) => player !== you).map((player) => player.name);
    const facts = [
      `Seed ${match.seed}`,
      `${Words.RULES[match.rules]} rules`,
      `${when(match.started_at)} to ${when(match.finished_at)}`,
      match.ended_idle && "ended after a long pause",
    ];
    const title = `${Words.MATCH_MODES[match.mode]} with ${others.join(", ")}`;
    return h(
      "li.match",
      { key: match.id },
      h(
        "details",
        null,
        h(
          "summary",
          null,
          h("b", null, `${Words.place(you.place)} · ${Words.number(you.score)} `),
          title,
        ),
        h("p.quiet", null, facts.filter(Boolean).join(" · ")),
        Results.runs(match),
      ),
      button("Replay", () => Replay.show({ ...match, moves: you.moves }), { class: "slim" }),
    );
  }

  /** @param {MatchHistory} shown */
  function historyPanel(shown) {
    const older = async () => {
      const page = await ask(`matches?before=${shown.matches.at(-1)?.id}`);
      if (page) history = { ...page, matches: [...shown.matches, ...page.matches] };
      App.render();
    };
    return panel(
      "Your matches",
      h("p.record", null, `Played ${shown.played} · won ${shown.won}`),
      h("ul.list", null, shown.matches.map(pastMatch)),
      shown.more && h("div.row", null, button("Older matches", older)),
    );
  }

  function view() {
    if (unreachable) return noServer();
    if (!me) return h("p.quiet", null, "Connecting…");
    if (!me.name) return signInForm();
    const signOut = async () => {
      const profile = await ask("sign-out", {});
      if (profile) become(profile);
    };
    const account = h("span.account", null, "Signed in as ", h("b", null, h("bdi", null, me.name)));
    return h(
      "div.halves",
      null,
      h("div.heading.wide", null, account, button("Sign out", signOut, { class: "slim" })),
      createPanel(),
      joinPanel(me.rooms),
      history && h("div.wide", null, historyPanel(history)),
    );
  }

  /** @returns {Stage} */
  function stage() {
    return me?.name && wantedRoom ? Room.stage() : { view, choose, rules: Saves.preferences.rules };
  }

  return { open, close, stage, ask, turnedAway, parseCode, newRoom };
})();
