// Each file here finds one kind of thing, and makes its page.
import { allow } from "../lib/problem.js";

/**
 * A finder is made once for a search, and so can remember which page of a list is on show. The
 * function that it returns is called at every refresh, and gives a card if the text names such a thing.
 * certain says that the text came from a link, so it is of this kind even if nothing is on record.
 * @typedef {(text: string, certain: boolean) => () => Promise<HTMLElement | undefined>} Finder
 */

/** Text that is not even shaped like an ID of the kind is simply not one. */
export const absent = allow("not_found", "invalid_request");
