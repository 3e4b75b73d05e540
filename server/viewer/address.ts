/** What the viewer shows is kept in the URL's fragment, so that a link shows the same. */
const settings = new URLSearchParams(location.hash.slice(1));

export function readSetting(key: string): string | undefined {
  return settings.get(key) ?? undefined;
}

/** An empty value removes the setting. */
export function writeSetting(key: string, value: string): void {
  if (value) settings.set(key, value);
  else settings.delete(key);
  history.replaceState(null, '', `#${settings.toString().replaceAll('%2F', '/')}`);
}

// Only the user changes the fragment in this way, by editing it or following a link.
addEventListener('hashchange', () => location.reload());
