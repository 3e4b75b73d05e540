import { messageOf } from '../../workers/common/errors.js';
import { THEMES, type ThemeName } from '../style/theme.js';
import { watchActivity } from './activity.js';
import { readSetting, writeSetting } from './address.js';
import * as api from './api.js';
import { createMap, drawWorld } from './base-map.js';
import { byId, setText } from './dom.js';
import { addInspector } from './inspector.js';
import { SourceList } from './source-list.js';
import { addTileBorders } from './tile-borders.js';

const CATALOG_INTERVAL_MS = 1000;

const notice = byId('notice');
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

function themeName(): ThemeName {
  const chosen = readSetting('theme');
  if (chosen === 'light' || chosen === 'dark') return chosen;
  return prefersDark.matches ? 'dark' : 'light';
}

function applyThemeToPage(): void {
  document.documentElement.dataset.theme = themeName();
  byId('theme').textContent = themeName() === 'dark' ? 'Light' : 'Dark';
}

async function readCatalog(list: SourceList): Promise<void> {
  try {
    const { tiles } = await api.getJson<{ tiles: Record<string, api.CatalogEntry> }>('catalog');
    const catalog = new Map(Object.entries(tiles));
    list.update(catalog);
    const hint = 'There are no sources yet. Name a file, a folder or a database after "serve".';
    setText(notice, catalog.size > 0 ? '' : hint);
  } catch (error) {
    if (error instanceof api.HttpError && error.status === 401) await askForToken();
    setText(notice, `The server does not answer: ${messageOf(error)}`);
  }
}

/** Never resolves: the page starts again with the token. */
function askForToken(): Promise<never> {
  const form = byId<HTMLFormElement>('token');
  const input = form.querySelector('input')!;
  setText(notice, api.getToken() ? 'That token was refused.' : 'This server needs a token.');
  form.hidden = false;
  input.focus();
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    api.setToken(input.value);
    location.reload();
  });
  return new Promise(() => {});
}

async function start(): Promise<void> {
  api.takeTokenFromAddress();
  applyThemeToPage();
  const fold = byId('fold');
  fold.addEventListener('click', () => {
    fold.ariaExpanded = String(!byId('panel').classList.toggle('folded'));
  });

  const map = await createMap(byId('map'), THEMES[themeName()]);
  const list = new SourceList(map, THEMES[themeName()]);
  addInspector(map, () => list.shown);
  addTileBorders(map, byId('tiles'), byId('borders'), () => list.shown);

  const applyTheme = (): void => {
    applyThemeToPage();
    drawWorld(map, THEMES[themeName()]);
    list.setTheme(THEMES[themeName()]);
  };
  prefersDark.addEventListener('change', applyTheme);
  byId('theme').addEventListener('click', () => {
    writeSetting('theme', themeName() === 'dark' ? 'light' : 'dark');
    applyTheme();
  });

  void watchActivity(byId('activity'));
  await api.repeat(CATALOG_INTERVAL_MS, () => readCatalog(list));
}

start().catch((error) => setText(notice, `The map cannot start: ${messageOf(error)}`));
