/** Holds the server to docs/openapi.yaml, and the file to the server. */
import { readFileSync } from 'node:fs';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { createTileServer } from '../../../dist/server/index.js';
import { collection, listenTo, point, startLiveServer, WRITE_TOKEN } from '../../support/live.js';
import { eventually, makeFolder } from '../../support/server.js';

const read = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');
const validator = new Validator();
const verdict = await validator.validate(parse(read('docs/openapi.yaml')));
const api = validator.resolveRefs();

const operations = Object.entries(api.paths).flatMap(([path, { parameters = [], ...methods }]) =>
  Object.entries(methods).map(([method, operation]) => ({
    ...operation,
    name: `${method.toUpperCase()} ${path}`,
    parameters: [...parameters, ...(operation.parameters ?? [])],
  })),
);

const ajv = new Ajv2020({ allowUnionTypes: true });
function expectToFit(schema, value) {
  expect(ajv.validate(schema, value), `${ajv.errorsText()}: ${JSON.stringify(value)}`).toBe(true);
}

const van = point('a', [8, 47], { speed: 42 });
const vans = collection([van]);
const huge = collection([point('a', [8, 47], { note: 'x'.repeat(200_000) })]);
const stale = { 'If-Match': '"999"' };
const held = { 'If-None-Match': '*' };
const selection = 'filter=floors>1&fields=name';

/** The refusals that all writes share, with `tail` after the source's name. */
const refusals = (tail, body?) => [
  [401, `/vans${tail}`, { Authorization: 'Bearer wrong' }, body],
  [405, `/shops${tail}`, {}, body],
  [412, `/vans${tail}`, stale, body],
  ...(body
    ? [
        [400, `/vans${tail}`, {}, 7],
        [413, `/vans${tail}`, {}, huge],
      ]
    : []),
];
const reads = (tail) => [
  [200, `/shops${tail}`],
  [200, `/shops${tail}?${selection}`],
  [200, `/vans${tail}`],
  [400, `/shops${tail}?fields=nothing`],
  [404, `/nothing${tail}`],
];

/** For each operation: status, URL, headers and body. */
const EXAMPLES = {
  getTile: [
    ...reads('/0/0/0.pbf'),
    [200, '/shops/0/0/0?v=old'],
    [204, '/shops/5/0/0'],
    [304, '/shops/0/0/0', held],
  ],
  getTileJson: [...reads(''), [200, '/shops,vans']],
  getStyle: [...reads('/style.json'), [200, '/shops/style.json?theme=dark']],
  getStats: reads('/stats'),
  listFeatures: [
    ...reads('/features'),
    [200, '/shops/features?bbox=0,0,20,60&limit=1&offset=1&simplify=0.1'],
    [304, '/shops/features', held],
  ],
  getFeature: [
    [200, '/shops/features/1?fields=name&simplify=0.1'],
    [304, '/shops/features/1', held],
    [400, '/shops/features/1?simplify=much'],
    [404, '/shops/features/9'],
  ],
  putLayer: [[200, '/vans', {}, vans], [201, '/bikes', held, vans], ...refusals('', vans)],
  upsertFeatures: [
    [200, '/vans/features', {}, van],
    [200, '/vans/features', {}, vans],
    [404, '/nothing/features', {}, van],
    ...refusals('/features', van),
  ],
  putFeature: [
    [200, '/vans/features/a', {}, van],
    [201, '/vans/features/b', held, point('b', [9, 47])],
    [404, '/nothing/features/a', {}, van],
    ...refusals('/features/a', van),
  ],
  deleteFeature: [...refusals('/features/a'), [200, '/vans/features/a'], [404, '/vans/features/a']],
  deleteFeatures: [
    [200, '/vans/features', {}, { ids: ['a', 7] }],
    [404, '/nothing/features', {}, { ids: ['a'] }],
    ...refusals('/features', { ids: ['a'] }),
  ],
  deleteLayer: [...refusals(''), [200, '/vans'], [404, '/vans']],
  followChanges: [
    [200, '/_/events?sources=vans&bbox=0,0,20,60&last_event_id=1'],
    [200, '/_/events', { 'Last-Event-ID': '1' }],
    [400, '/_/events?bbox=1'],
  ],
  getCatalog: [[200, '/catalog']],
  getHealth: [[200, '/health']],
  getReady: [[200, '/_/ready']],
  getMetrics: [[200, '/_/metrics']],
  getViewer: [[200, '/']],
  getViewerFile: [
    [200, '/_/viewer/style.css'],
    [404, '/_/viewer/nothing'],
  ],
  getLiveModule: [[200, '/_/live.js']],
};

async function expectToBeAsDescribed(response: Response, { headers = {}, content }) {
  for (const [name, { required, schema }] of Object.entries(headers)) {
    if (required || response.headers.has(name)) expectToFit(schema, response.headers.get(name));
  }
  if (!content) return expect(await response.text()).toBe('');
  const [type] = response.headers.get('content-type').split(';');
  const media = content[type] ?? content['*/*'];
  expect(media, `${type} is not described`).toBeDefined();
  if (!media.schema) return response.body.cancel();
  expectToFit(media.schema, await (type.endsWith('json') ? response.json() : response.text()));
}

let server;
beforeAll(async () => {
  const shops = [1, 2, 3].map((n) => point(n, [8 + n, 47], { name: `shop ${n}`, floors: n }));
  const folder = makeFolder({ 'shops.geojson': collection(shops), 'broken.geojson': '{' });
  server = await startLiveServer([folder, '--max-body-size', '100kB'], {
    env: { TILEWRIGHT_READ_TOKEN: 'read-secret' },
  });
});

it('is valid OpenAPI, of this version', () => {
  expect(verdict).toEqual({ valid: true });
  expect(api.info.version).toBe(JSON.parse(read('package.json')).version);
});

it('describes every route that the server has, and no other', async () => {
  const tiles = await createTileServer({ log_level: 'error' });
  await tiles.close();
  const routes = tiles.router.stack.flatMap(({ route }) => {
    if (!route) return [];
    if (route.path instanceof RegExp) return ['GET /{source}/{z}/{x}/{y}'];
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    return Object.keys(route.methods).map((method) => `${method.toUpperCase()} ${path}`);
  });
  expect(routes.sort()).toEqual(operations.map(({ name }) => name).sort());
});

describe.each(operations)('$name', (operation) => {
  const { name, operationId, parameters, requestBody, responses, security } = operation;
  const [method] = name.split(' ');
  const examples = EXAMPLES[operationId];
  beforeAll(() => server.put('/vans', vans));

  it('is tried with each status and parameter that is described, and no other', () => {
    const statuses = examples.map(([status]) => String(status));
    expect(new Set([...statuses, 'default'])).toEqual(new Set(Object.keys(responses)));
    const used = examples.flatMap(([, url, headers = {}]) => [
      ...new URL(url, server.url).searchParams.keys(),
      ...Object.keys(headers).filter((header) => header !== 'Authorization'),
    ]);
    const described = parameters.filter((parameter) => parameter.in !== 'path');
    expect(new Set(used)).toEqual(new Set(described.map((parameter) => parameter.name)));
  });

  it('answers as described', async () => {
    for (const [status, url, headers, body] of examples) {
      if (body && status < 300) expectToFit(Object.values(requestBody.content)[0].schema, body);
      const response = await server.get(url, {
        method,
        headers: { Authorization: `Bearer ${WRITE_TOKEN}`, ...headers },
        body: JSON.stringify(body),
      });
      expect(response.status, url).toBe(status);
      await expectToBeAsDescribed(response, responses[status]);
    }
  });

  it('asks for a token unless it is described as open', async () => {
    const response = await server.get(examples.find(([status]) => status === 200)[1], { method });
    expect(response.status).toBe(security?.length === 0 ? 200 : 401);
    await expectToBeAsDescribed(response, responses[response.status] ?? responses.default);
  });
});

it('describes the events of a write, a replacement and a removal', async () => {
  const stream = await listenTo(`${server.url}/_/events?sources=taxis&token=read-secret`);
  const writes = [
    () => server.put('/taxis', vans),
    () => server.post('/taxis/features', van),
    () => server.delete('/taxis'),
  ];
  for (const [done, write] of writes.entries()) {
    await write();
    await eventually(() => expect(stream.events.length).toBeGreaterThan(done));
  }
  stream.close();
  for (const event of stream.events) expectToFit(api.components.schemas.ChangeEvent, event);
});
