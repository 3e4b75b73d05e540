import type { Connection, Parameter } from './connection.js';

const COLUMNS = 4;
const MANY_ROWS = 32;

function insertOf(rows: number): string {
  return `INSERT INTO features SELECT ?, column1, column2, ?, column3, ?, column4
    FROM (VALUES ${Array<string>(rows).fill('(?, ?, ?, ?)').join()})`;
}

const INSERT_ONE = insertOf(1);
const INSERT_MANY = insertOf(MANY_ROWS);

/** Adds the new features of one write many at a time, as a call to the binding costs what a row does. */
export class Inserter {
  private readonly common: Parameter[];
  private readonly waiting: Parameter[] = [];

  constructor(
    private readonly connection: Connection,
    layer: number,
    version: number,
    writtenAt: number,
  ) {
    this.common = [layer, version, writtenAt];
  }

  add(key: string, serial: number, rank: number | null, feature: string): void {
    this.waiting.push(key, serial, rank, feature);
    if (this.waiting.length === MANY_ROWS * COLUMNS) this.insert(INSERT_MANY, MANY_ROWS);
  }

  flush(): void {
    while (this.waiting.length > 0) this.insert(INSERT_ONE, 1);
  }

  private insert(statement: string, rows: number): void {
    this.connection.run(statement, this.common.concat(this.waiting.splice(0, rows * COLUMNS)));
  }
}
