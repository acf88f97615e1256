import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

export default defineConfig(
  { ignores: ['**/.venv/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  // Test scripts hand functions to pages, so they name the browser's globals too.
  { files: ['e2e/**'], languageOptions: { globals: globals.browser } },
  { files: ['internal/**'], languageOptions: { globals: globals.browser } },
  // These share one scope, which the type checker knows and the linter does not.
  { files: ['internal/agent/page/*.js', 'internal/live/viewer/*.js'], languageOptions: { sourceType: 'script' }, rules: { 'no-undef': 'off', 'no-unused-vars': ['error', { vars: 'local' }], 'no-redeclare': 'off' } },
  { files: ['e2e/**/*.ts', 'examples/*.ts'], extends: [ts.configs.recommended] },
  {
    files: ['bench/**/*.ts', 'sdk/typescript/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
);
