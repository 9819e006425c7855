/** Commands about project memory and skills. */
import { contentOf } from '../../changes/content';
import { amendEvent } from '../../machine/amendments';
import { MEMORY_NAMES, memoryIn } from '../../sources/memory/files';
import { loadedWish } from '../../sources/skills';
import { findSkills, skillNamed } from '../../sources/skills/find';
import { additionsOf, reconcile } from '../../sources/source';
import { assertTrusted, modelsWorkspace } from '../../tools/environment';
import { withoutMasks } from '../../workspace/secrets/masks';
import { type Handlers, notNow } from '../commands';
import { syncAdditions } from '../refresh';
import { propose } from './changes';

export const ADDITION_HANDLERS: Handlers<'skill.load' | 'memory.draft'> = {
  async 'skill.load'({ name, words }, { recorder, environment }) {
    await syncAdditions(recorder, environment);
    const skills = await findSkills(modelsWorkspace(environment, recorder.state), environment.home);
    const wish = await loadedWish(recorder.state, environment, skillNamed(skills, name), words);
    const before = additionsOf(recorder.state).get(wish.key);
    if (before && before.state !== 'active')
      recorder.record(amendEvent(recorder.state, { actor: 'user', op: 'restore', ids: [before.id] }));
    const known = new Map([...additionsOf(recorder.state)].filter(([key]) => key === wish.key));
    const items = reconcile(recorder.state, [wish], known);
    if (items.length > 0) recorder.record({ type: 'additions.changed', actor: 'user', items });
  },

  async 'memory.draft'(_command, controls) {
    const { recorder, environment } = controls;
    assertTrusted(environment, 'Drafting project memory');
    const workspace = modelsWorkspace(environment, recorder.state);
    const present = await memoryIn(workspace, '.');
    const missing = MEMORY_NAMES.filter((name) => !present.some((file) => file.name === name));
    if (missing.length === 0)
      throw notNow(
        `There is nothing to draft: ${present.map(({ path }) => path).join(', ')} exist.`,
        'Edit them, or ask for a change in BUILD.',
      );

    const [{ draftMemory }, { checksOf }] = await Promise.all([
      import('../../sources/memory/draft'),
      import('../../tools/run-check'),
    ]);
    const checks = await checksOf(environment, recorder.state);
    const drafts = await draftMemory(
      workspace,
      checks.filter(({ undeclared }) => !undeclared),
    );
    const changes = missing.map((path) => ({
      path,
      before: null,
      after: contentOf(Buffer.from(withoutMasks(drafts[path]))),
    }));
    propose('Draft project memory', changes, controls);
  },
};
