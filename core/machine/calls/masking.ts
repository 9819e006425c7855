/** The last stop before the log. Files and output are masked where they come in; this covers whatever else quotes them. */
import type { Excerpt } from '../../context/item';
import type { Question } from '../../policy/approvals';
import type { Masker } from '../../secrets/masker';
import type { Outcome } from './plan';

export async function maskedOutcome(outcome: Outcome, masker: Masker): Promise<Outcome> {
  const { result, drafts } = outcome;
  return {
    ...outcome,
    result: result && (await maskedExcerpt(result, masker)),
    drafts: drafts && (await Promise.all(drafts.map((draft) => maskedExcerpt(draft, masker)))),
  };
}

export async function maskedExcerpt<Each extends Excerpt>(excerpt: Each, masker: Masker): Promise<Each> {
  const [label, content] = await Promise.all([masker.text(excerpt.label), masker.text(excerpt.content)]);
  return { ...excerpt, label: label.text, content: content.text };
}

/** A question quotes a project's script, or the lines of a change that have errors. */
export async function maskedQuestion(question: Question, masker: Masker): Promise<Question> {
  const masked = async (text: string): Promise<string> => (await masker.text(text)).text;
  if (question.kind === 'check') {
    const { command, expansion } = question;
    return { ...question, command: await masked(command), expansion: expansion && (await masked(expansion)) };
  }
  if (question.kind !== 'review' || !question.problems) return question;
  const problems = question.problems.map(async (problem) => ({
    ...problem,
    message: await masked(problem.message),
    text: await masked(problem.text),
  }));
  return { ...question, problems: await Promise.all(problems) };
}
