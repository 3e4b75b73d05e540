import { z } from 'zod';
import { messageOf } from '../../workers/common/errors.js';
import { parseFilter } from '../../workers/common/filter/parse.js';
import { DEFAULT_TILE_SETTINGS } from '../../workers/common/layer.js';
import { faultOfPostgisSettings } from './postgis-rules.js';
import { boolean, decimal, duration, headerValue, integer, names, text } from './values.js';

const zoom = integer(0, 30);

export const sourceSchema = z
  .strictObject(
    {
      input: text.optional().describe('A file, an http(s) URL or a postgresql:// URL.'),
      table: text.optional().describe('Which layer or table of the input to serve.'),
      layer: text.optional().describe("The layer's name in tiles; by default the source's."),
      fields: names
        .optional()
        .describe('The properties to publish. The others leave by no route at all.'),
      filter: text
        .optional()
        .describe('CQL2 text. Features that do not match it leave by no route at all.'),
      tile_fields: names
        .optional()
        .describe('The properties that tiles carry; `/features` still gives the others.'),
      id: text.optional().describe("The property to use as each feature's id."),
      priority: text.optional().describe('A numeric property; higher values survive thinning.'),
      minzoom: zoom.prefault(0).describe('The lowest zoom served.'),
      maxzoom: zoom
        .prefault(DEFAULT_TILE_SETTINGS.maxzoom)
        .describe('The highest zoom served. Its tiles hold every feature.'),
      extent: integer(64, 16384)
        .prefault(DEFAULT_TILE_SETTINGS.extent)
        .describe("Tile units along a tile's side."),
      buffer: integer(0, 16384)
        .prefault(DEFAULT_TILE_SETTINGS.buffer)
        .describe("How far shapes reach past a tile's edge, in tile units."),
      tolerance: decimal
        .prefault(DEFAULT_TILE_SETTINGS.tolerance)
        .describe('How far simplifying may move a line, in tile units.'),
      cluster: boolean.prefault(false).describe('Join points into clusters at low zooms.'),
      cluster_maxzoom: zoom
        .prefault(14)
        .describe('The highest zoom at which points are clustered.'),
      attribution: text.optional().describe('The credit that maps show.'),
      cache_control: headerValue
        .optional()
        .describe('The `Cache-Control` of tiles, in place of `no-cache`.'),

      crs: text
        .optional()
        .describe('The CRS of a file, whatever it states, or of geometry with no SRID.'),
      encoding: text
        .optional()
        .describe('The text encoding of a file that does not state its own.'),
      x: text.optional().describe('The column of a CSV file that holds longitudes or eastings.'),
      y: text.optional().describe('The column of a CSV file that holds latitudes or northings.'),
      geometry: text.optional().describe('The column that holds the geometry, such as WKT.'),

      sql: text.optional().describe('A PostGIS query to serve, in place of a table.'),
      function: text.optional().describe('A PostGIS function of z, x and y that returns tiles.'),
      ttl: duration.optional().describe('How long tiles from PostGIS are cached.'),
      notify: z
        .union([names, boolean], { error: 'expected true, or a list of tables' })
        .optional()
        .describe('Follow changes to the table, or to the tables listed, through `NOTIFY`.'),
      mirror: boolean.prefault(false).describe('Serve a PostGIS table from a copy in memory.'),
      refresh: duration.optional().describe('How often a mirror is read again, changed or not.'),

      live: boolean.prefault(false).describe('Make this a live layer, written over HTTP.'),
      expire_after: duration
        .optional()
        .describe('Remove a live feature that has not been written for this long.'),
      order_by: text
        .optional()
        .describe('A live feature is not replaced by one with a lower value of this property.'),

      combine: names.optional().describe('The sources to join in one tile.'),
    },
    { error: 'expected settings such as { input: ./roads.geojson }' },
  )
  .superRefine((source, context) => {
    const refuse = (message: string): void => context.addIssue({ code: 'custom', message });
    if ([source.input, source.live, source.combine].filter(Boolean).length !== 1) {
      refuse('needs exactly one of input, live and combine');
    }
    if (source.minzoom > source.maxzoom) refuse('minzoom is above maxzoom');
    if (source.buffer > source.extent) refuse('buffer is larger than extent');
    if (!source.x !== !source.y) refuse('x and y go together');
    if (source.combine?.length === 0) refuse('combine names no source');
    if (!source.live && (source.expire_after !== undefined || source.order_by)) {
      refuse('expire_after and order_by need live: true');
    }
    try {
      if (source.filter !== undefined) parseFilter(source.filter);
    } catch (error) {
      refuse(messageOf(error));
    }
    const fault = faultOfPostgisSettings(source);
    if (fault) refuse(fault);
    const hidden = source.tile_fields?.find((field) => source.fields?.includes(field) === false);
    if (hidden) refuse(`tile_fields names "${hidden}", which is not in fields`);
  });

export type SourceSettings = z.output<typeof sourceSchema>;

/** Something to publish: an entry of `sources`, which has a name, or of `inputs`, which has none. */
export interface SourceSpec extends SourceSettings {
  name?: string;
}

/** The settings of a source that the configuration says nothing about. */
export function defaultSettings(): SourceSettings {
  return { ...sourceSchema.parse({ live: true }), live: false };
}
