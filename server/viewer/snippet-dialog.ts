import { getToken } from './api.js';
import { button, element } from './dom.js';
import { type SnippetFacts, SNIPPETS } from './snippets.js';

export function showSnippets(facts: SnippetFacts): void {
  const hint = element('p', { class: 'muted' });
  const code = element('pre', { tabindex: 0, 'aria-label': 'Snippet' });
  const copy = button('Copy', () => void copyCode(), 'primary');

  const copyCode = async (): Promise<void> => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = 'Copied';
    } catch {
      // Browsers keep the clipboard from pages on plain HTTP.
      copy.textContent = 'Selected: copy it with your keyboard';
    }
  };
  const show = (client: string): void => {
    const snippet = SNIPPETS[client](facts);
    hint.textContent = snippet.hint;
    code.textContent = snippet.code;
    copy.textContent = 'Copy';
  };
  const clients = Object.keys(SNIPPETS);
  const tabs = clients.map((client, index) => {
    const choice = element('input', { type: 'radio', name: 'client', checked: index === 0 });
    choice.addEventListener('change', () => show(client));
    return element('label', {}, choice, client);
  });

  const dialog: HTMLDialogElement = element(
    'dialog',
    { 'aria-labelledby': 'snippet-title' },
    element('h2', { id: 'snippet-title' }, `Use ${facts.name} in your map`),
    element('div', { class: 'tabs', role: 'radiogroup', 'aria-label': 'Client' }, ...tabs),
    hint,
    code,
    element(
      'footer',
      {},
      getToken() !== undefined && element('p', { class: 'muted' }, 'This holds your read token.'),
      button('Close', () => dialog.close()),
      copy,
    ),
  );
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  show(clients[0]);
  dialog.showModal();
}
