import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import tseslint from 'typescript-eslint';

const forbidImports = (regex, message) => ({
  'no-restricted-imports': ['error', { patterns: [{ regex, message }] }],
});

export default defineConfig(
  globalIgnores(['**/dist']),
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['server/**/*.ts', 'workers/**/*.{ts,cts}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/consistent-type-imports': 'error' },
  },
  {
    files: ['server/**/*.ts', 'workers/**/*.{ts,cts}', 'loadtest/**/*.ts'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  {
    files: ['server/**'],
    // The viewer runs in a browser, on no thread of ours.
    ignores: ['server/viewer/**'],
    rules: forbidImports(
      '(^|/)workers/(?!protocol\\.js$|common/)',
      'The request thread knows the workers through workers/protocol.ts and workers/common/ alone.',
    ),
  },
  {
    files: ['workers/**'],
    rules: forbidImports('(^|/)server/|^express$', 'Pool threads know nothing of the server.'),
  },
  {
    files: ['workers/common/*'],
    rules: forbidImports('^\\.\\./', 'Common code imports neither side.'),
  },
  {
    files: ['workers/common/*/*'],
    rules: forbidImports('^\\.\\./\\.\\./', 'Common code imports neither side.'),
  },
);
