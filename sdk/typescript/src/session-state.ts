// What a session knows of itself.
import { Actions } from './generated/actions.ts';
import type { Browser } from './generated/models.ts';
import type { Link } from './link.ts';

// A session that has ended has no addresses, and then these are empty.
const addresses = { cdp_url: '', ws_url: '', files_url: '', live_url: '', view_url: '' };

// The class is given the API's fields by update.
const WithFields = Actions as unknown as abstract new () => Actions & Browser & typeof addresses;

export abstract class SessionState extends WithFields {
  readonly #link: Link;
  readonly #created: boolean;

  constructor(link: Link, data: Browser, created: boolean) {
    super();
    this.#link = link;
    this.#created = created;
    this.update(data);
  }

  /** The call that gave this object made the session, rather than finding it. */
  get created(): boolean {
    return this.#created;
  }

  protected get link(): Link {
    return this.#link;
  }

  protected update(data: Browser): this {
    for (const field of Object.keys(this)) if (!(field in data)) Reflect.deleteProperty(this, field);
    return Object.assign(this, addresses, data);
  }
}
