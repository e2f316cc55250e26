// Follows a room on the server. It asks only for the frames that it lacks.

export class Feed {
  /**
   * @param {() => { match: number | null, view: string | null }} wanted
   * @param {(news: News | string) => void} deliver  Gets the reason while there is no news.
   */
  constructor(wanted, deliver) {
    this.wanted = wanted;
    this.deliver = deliver;
    /** @type {News | null} With all frames and marks so far. */
    this.news = null;
    this.version = "";
    this.polling = new AbortController();
  }

  /** Asks again at once, since something else is wanted. */
  refresh() {
    this.version = "";
    this.polling.abort();
  }

  async follow() {
    for (;;) {
      this.polling = new AbortController();
      const { signal } = this.polling;
      const news = await this.ask(signal).catch(() => "The server is gone.");
      if (signal.aborted) continue;
      if (typeof news === "string") {
        this.version = "";
        this.deliver(news);
        await new Promise((resume) => setTimeout(resume, 2000));
      } else if (news.version !== this.version) {
        this.version = news.version;
        this.deliver(this.joined(news));
      }
    }
  }

  /** @param {AbortSignal} signal @returns {Promise<News | string>} */
  async ask(signal) {
    const { match, view } = this.wanted();
    const query = new URLSearchParams({
      version: this.version,
      match: String(match ?? ""),
      view: view ?? "",
      edition: this.news?.edition ?? "",
      since: String(this.news?.match?.frames.length ?? 0),
    });
    const reply = await fetch(`data?${query}`, { signal });
    return reply.ok ? reply.json() : `This match cannot be shown: ${await reply.text()}.`;
  }

  /** @param {News} news */
  joined(news) {
    const [match, earlier] = [news.match, this.news?.match];
    if (match && earlier && match.first > 0) {
      const seen = new Set(earlier.marks.map(({ fact }) => fact));
      match.frames = [...earlier.frames.slice(0, match.first), ...match.frames];
      match.marks = [...earlier.marks, ...match.marks.filter(({ fact }) => !seen.has(fact))];
    }
    this.news = news;
    return news;
  }
}
