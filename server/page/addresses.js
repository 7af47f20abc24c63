// Every address is relative to the page's, so that a proxy may serve it under any path.

const PATIENCE = 10_000; // milliseconds

export const asked = new URLSearchParams(location.search);

/** Parameters with no value are left out. */
export function address(path, parameters = {}, base = location.href) {
  const url = new URL(path, base);
  url.search = new URLSearchParams(Object.entries(parameters).filter(([, value]) => (value ?? "") !== ""));
  return url.href;
}

/** Null if the server has no such thing, or cannot be reached. */
export async function lookUp(path, parameters) {
  try {
    const response = await fetch(address(path, parameters), { signal: AbortSignal.timeout?.(PATIENCE) });
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}
