// The address after "#" names the view and holds its state: #loops?sort=mean&row=3.

/**
 * @param {string} view
 * @param {Attributes} values Those that are null or empty are left out.
 */
export function address(view, values = {}) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length ? `#${view}?${query}` : `#${view}`;
}

/** @returns {Route} */
export function currentRoute() {
  const [view, ...query] = location.hash.slice(1).split("?");
  const known = new URLSearchParams(query.join("?"));
  /** @type {(method: "replaceState" | "pushState") => (values: Attributes) => void} */
  const change = (method) => (values) => {
    for (const [name, value] of Object.entries(values)) {
      if ((value ?? "") === "") known.delete(name);
      else known.set(name, String(value));
    }
    const changed = address(view, Object.fromEntries(known));
    try {
      if (changed !== location.hash) history[method](null, "", changed);
    } catch {
      // Some browsers refuse changes that come as fast as a held key repeats.
    }
  };
  return {
    view,
    get: (name) => known.get(name),
    index(name, length) {
      const text = known.get(name) ?? "";
      return /^\d+$/.test(text) && Number(text) < length ? Number(text) : null;
    },
    set: change("replaceState"),
    push: change("pushState"),
  };
}
