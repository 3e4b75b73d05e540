import type { Router } from 'express';
import type { Context } from '../context.js';
import { redact } from '../redact.js';
import type { Source } from '../sources/source.js';
import { sendJson } from './respond.js';

export interface CatalogEntry {
  name: string;
  state: 'loading' | 'ready' | 'failed';
  content_type?: string;
  attribution?: string;
  /** With `ready`, the last good data is being served. */
  error?: string;
}

export function catalogRoute(router: Router, { catalog }: Context): void {
  router.get('/catalog', async (_req, res) => {
    if (catalog.list().length === 0) await catalog.discovery;
    const entries = catalog.list().map((source) => [source.name, entryOf(source)] as const);
    sendJson(res, { tiles: Object.fromEntries(entries) });
  });
}

function entryOf({ name, status }: Source): CatalogEntry {
  if (status.state === 'loading') return { name, state: status.state };
  const description = status.state === 'ready' ? status.description : undefined;
  return {
    name,
    state: status.state,
    content_type: description?.contentType,
    attribution: description?.attribution,
    error: status.error && redact(status.error),
  };
}
