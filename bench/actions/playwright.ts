// Steps in Playwright's terms.
import type { Field, FillForm, Step, Target } from './tasks.ts';

export type Call = [tool: string, args: object];
/** Gives a target's ref, if the last snapshot showed it. */
export type Refs = (target: Target) => string | undefined;

const quote = JSON.stringify;

function locator(target: Target): string {
  if (target.by === 'css') return `locator(${quote(target.selector)})`;
  return `getByRole(${quote(target.role)}, { name: ${quote(target.name)}${target.exact ? ', exact: true' : ''} })`;
}

function formField(field: Field) {
  if (field.op === 'fill') return { type: 'textbox', value: field.value };
  return field.op === 'check' ? { type: 'checkbox', value: 'true' } : { type: 'combobox', value: field.option };
}

export function playwrightCall(step: Step | FillForm, refOf: Refs): Call {
  const aim = ({ target }: { target: Target }) => ({ target: refOf(target) ?? locator(target) });
  switch (step.op) {
    case 'navigate': return ['browser_navigate', { url: step.url }];
    case 'get_page_snapshot': return ['browser_snapshot', {}];
    case 'fill': return ['browser_type', { ...aim(step), text: step.value }];
    case 'select_option': return ['browser_select_option', { ...aim(step), values: [step.option] }];
    case 'check':
    case 'click': return ['browser_click', aim(step)];
    case 'press_key': return ['browser_press_key', { key: step.key }];
    case 'wait_for': return ['browser_wait_for', { text: step.condition.text }];
    case 'fill_form': return ['browser_fill_form', { fields: step.fields.map((field, i) => ({ ...aim(field), name: `Field ${i + 1}`, ...formField(field) })) }];
  }
}

export type TestStep = Exclude<Step, { op: 'get_page_snapshot' }>;

function statement(step: TestStep): string {
  switch (step.op) {
    case 'navigate': return `page.goto(${quote(step.url)})`;
    case 'fill': return `page.${locator(step.target)}.fill(${quote(step.value)})`;
    case 'select_option': return `page.${locator(step.target)}.selectOption(${quote(step.option)})`;
    case 'check':
    case 'click': return `page.${locator(step.target)}.${step.op}()`;
    case 'press_key': return `page.keyboard.press(${quote(step.key)})`;
    case 'wait_for': return `expect(page.getByText(${quote(step.condition.text)})).toBeVisible()`;
  }
}

export function playwrightSpec(tests: { name: string; steps: TestStep[] }[]): string {
  const written = tests.map(({ name, steps }) =>
    `test(${quote(name)}, async ({ page }) => {\n${steps.map((step) => `  await ${statement(step)};\n`).join('')}});\n`);
  return ["import { expect, test } from '@playwright/test';\n", ...written].join('\n');
}
