import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { LineCounter, parseDocument, visit } from 'yaml';
import { messageOf, UserError } from '../../workers/common/errors.js';

export interface ConfigFile {
  values: Record<string, unknown>;
  /** The file and line of a key, for messages. */
  placeOf(path: readonly PropertyKey[]): string;
}

const VARIABLE = /\$(\$?)\{(\w+)(?::-([^}]*))?\}/g;

export async function readConfigFile(path: string, env: NodeJS.ProcessEnv): Promise<ConfigFile> {
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'ENOENT' ? 'no such file' : messageOf(error);
    throw new UserError(`${path}: cannot read the configuration: ${cause}`);
  });
  // A garbled letter in a filter would let through what it was to keep back.
  if (!isUtf8(bytes)) throw new UserError(`${path}: the text is not valid UTF-8; save it as UTF-8`);
  const lineCounter = new LineCounter();
  // Pretty errors would quote the line, which may hold a password.
  const document = parseDocument(bytes.toString(), {
    lineCounter,
    prettyErrors: false,
    merge: true,
  });
  const placeAt = (offset = 0): string => `${path}, line ${lineCounter.linePos(offset).line}`;

  const [error] = document.errors;
  if (error) throw new UserError(`${placeAt(error.pos[0])}: not valid YAML: ${error.message}`);

  // Expanding after parsing keeps a variable's value from being read as YAML.
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value !== 'string') return;
      node.value = node.value.replace(
        VARIABLE,
        (whole, escaped: string, name: string, fallback?: string) => {
          if (escaped) return whole.slice(1);
          const value = fallback === undefined ? env[name] : env[name] || fallback;
          if (value !== undefined) return value;
          throw new UserError(
            `${placeAt(node.range?.[0])}: the variable ${name} is not set; set it, or write \${${name}:-default}`,
          );
        },
      );
    },
  });

  let values: unknown;
  try {
    values = document.toJS() ?? {};
  } catch (error) {
    throw new UserError(`${path}: not valid YAML: ${messageOf(error)}`);
  }
  if (typeof values !== 'object' || Array.isArray(values)) {
    throw new UserError(`${path}: expected keys with values, such as "inputs: [./data]"`);
  }
  return {
    values: values as Record<string, unknown>,
    placeOf(keys) {
      const node = document.getIn(keys, true) as { range?: number[] } | undefined;
      return node?.range ? placeAt(node.range[0]) : path;
    },
  };
}
