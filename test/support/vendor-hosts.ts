import { onTestFinished, vi } from "vitest";
import { Egress } from "../../src/egress/egress.ts";

/** Sends whatever is meant for any host to one fake on loopback, and notes the hosts that were meant. */
export class ReroutedEgress extends Egress {
  readonly hosts = new Set<string>();
  readonly #fake: string;

  constructor(fakeUrl: string) {
    super([]);
    this.#fake = fakeUrl;
  }

  override send(request) {
    return super.send({ ...request, trusted: true, url: this.#rerouted(request.url) });
  }

  override openSocket(request, listener) {
    return super.openSocket({ ...request, url: this.#rerouted(request.url) }, listener);
  }

  override warm(url) {
    super.warm(this.#rerouted(url));
  }

  #rerouted({ host, pathname, search }: URL): URL {
    this.hosts.add(host);
    return new URL(pathname + search, this.#fake);
  }
}

/** Sets this process's date, until the test ends. */
export function setDate(date: string | number): void {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(date) });
  onTestFinished(() => void vi.useRealTimers());
}
