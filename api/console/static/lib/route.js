// A page's address is #/name?parameters, so that it can be sent to a colleague.

/**
 * @param {string} name
 * @param {Record<string, string>} [params]
 */
export function address(name, params) {
  return params ? `#/${name}?${new URLSearchParams(params)}` : `#/${name}`;
}

export function currentRoute() {
  const [name, query] = location.hash.slice("#/".length).split("?");
  return { name, params: new URLSearchParams(query) };
}
