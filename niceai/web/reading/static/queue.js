// One assignment's cases in this reader's order, and where the reader has got to.

export const OPEN = "o";
export const SKIPPED = "s";
export const DONE = "d";

const PACE_CASES = 30;

export class Queue {
  #positions;

  constructor({ tokens, states, seconds }) {
    this.tokens = tokens;
    this.states = [...states];
    this.seconds = seconds;
    this.#positions = new Map(tokens.map((token, position) => [token, position]));
  }

  has(token) {
    return this.#positions.has(token);
  }

  position(token) {
    return this.#positions.get(token);
  }

  state(token) {
    return this.states[this.position(token)];
  }

  set(token, state) {
    if (this.has(token)) this.states[this.position(token)] = state;
  }

  /** Takes in an outbox entry: a read, or a skip. */
  note({ token, answer }) {
    if (answer) this.set(token, DONE);
    else if (this.state(token) === OPEN) this.set(token, SKIPPED);
  }

  count(state) {
    return this.states.reduce((sum, each) => sum + (each === state), 0);
  }

  /** The cases to show after this one: those not yet seen, then those left for later. */
  upcoming(token, limit) {
    const here = this.position(token) ?? -1;
    const found = [];
    const gather = (state, from, to) => {
      for (let position = from; position < to && found.length < limit; position++) {
        if (position !== here && this.states[position] === state) found.push(this.tokens[position]);
      }
    };
    gather(OPEN, 0, this.tokens.length);
    gather(SKIPPED, here + 1, this.tokens.length);
    gather(SKIPPED, 0, here);
    return found;
  }

  /** The case before this one; with none in hand, the last. */
  before(token) {
    return this.tokens[(this.position(token) ?? this.tokens.length) - 1];
  }

  after(token) {
    return this.tokens[this.position(token) + 1];
  }

  /** At the median pace of the latest cases, so that one interruption does not count. */
  get secondsLeft() {
    const recent = this.seconds.slice(-PACE_CASES).sort((a, b) => a - b);
    if (recent.length < 3) return null;
    return recent[recent.length >> 1] * (this.tokens.length - this.count(DONE));
  }
}
