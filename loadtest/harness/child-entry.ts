import { once } from 'node:events';

process.once('disconnect', () => process.exit(1));
const [{ input }] = await once(process, 'message');
const { default: task } = await import(process.argv[2]);
process.send?.({ result: await task(input) }, () => process.exit(0));
