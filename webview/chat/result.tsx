import type { ComponentChildren, JSX } from 'preact';
import type { TaskResult } from '../../core/internal';
import { count, legible, place, plural } from '../format';
import { Callout } from '../ui/callout';
import { FileLink, targetOf } from '../ui/file-link';
import { Fold } from '../ui/fold';
import { Icon, type Tone } from '../ui/icon';

/** What a task came to. Every line is from the log; the model's own words are in the answer above it. */
export function Result({ result, lead }: { result: TaskResult; lead?: string }): JSX.Element {
  const { failure, reason, remarks, turns, usage } = result;
  const { icon, tone, title } = outcomeOf(result);
  const isMoot = failure?.code === 'cancelled' || isUndone(result);
  const isSaidByFailure = lead !== undefined && failure?.cause.startsWith(lead.slice(0, -1));
  const tokens = `${count(usage.promptTokens)} read (${count(usage.cachedTokens)} from the cache), ${count(usage.completionTokens)} written`;

  return (
    <section class="result" aria-label="Result" data-status={result.status}>
      <header class="line">
        <Icon name={icon} tone={tone} />
        <strong>{title}</strong>
        <span class="caption clip" title={`Tokens: ${tokens}`}>
          {plural(turns, 'turn')}
          {usage.promptTokens > 0 &&
            ` · ${count(usage.promptTokens)} in · ${count(usage.completionTokens)} out`}
        </span>
      </header>
      {lead && !isSaidByFailure && <Callout tone="info" text={lead} />}
      {failure && !isMoot && <Callout tone={tone ?? 'error'} text={failure.cause} detail={failure.cure} />}
      {!failure && reason && <Callout tone="warning" text={reason} />}
      {remarks
        .filter((remark) => remark !== lead)
        .map((remark) => (
          <Callout key={remark} tone="info" text={remark} />
        ))}
      <Facts result={result} />
    </section>
  );
}

/** The task ended on a red check with its change in place, and that change has since gone. */
function isUndone({ status, failure, changed }: TaskResult): boolean {
  const isRed = failure?.code === 'check_failed' || failure?.code === 'old_failures';
  return status === 'escalated' && isRed && changed.length === 0;
}

function outcomeOf(result: TaskResult): { icon: string; tone?: Tone; title: string } {
  const { status, failure, verified, changed } = result;
  if (isUndone(result)) return { icon: 'discard', title: 'Taken back' };
  if (failure?.code === 'cancelled') return { icon: 'stop-circle', title: 'Stopped' };
  if (status === 'failed') return { icon: 'error', tone: 'error', title: 'Failed' };
  if (failure?.code === 'ungrounded') return { icon: 'warning', tone: 'warning', title: 'Ungrounded' };
  if (failure?.code === 'stuck') return { icon: 'sync-ignored', tone: 'warning', title: 'Stuck' };
  if (failure?.code === 'old_failures') return { icon: 'info', tone: 'info', title: 'Nothing new fails' };
  if (failure?.code === 'check_failed') return { icon: 'warning', tone: 'warning', title: 'A check fails' };
  if (status !== 'done') return { icon: 'warning', tone: 'warning', title: 'Needs you' };
  if (changed.length === 0) return { icon: 'pass', tone: 'good', title: 'Done' };
  if (!verified && result.failures.known.length > 0)
    return { icon: 'pass', tone: 'good', title: 'Done, with known failures' };
  return verified
    ? { icon: 'verified', tone: 'good', title: 'Done and checked' }
    : { icon: 'unverified', tone: 'warning', title: 'Done, not checked' };
}

/** Longer evidence starts folded. */
const SHORT_LIST = 4;

const FAILURES = [
  { sort: 'new', title: 'New failures', icon: 'close', tone: 'error' },
  { sort: 'old', title: 'Failed before the change too', icon: 'history', tone: 'warning' },
  { sort: 'fixed', title: 'Fixed', icon: 'check', tone: 'good' },
  { sort: 'known', title: 'Known failures', icon: 'dash', tone: undefined },
] as const;
const FEW_FAILURES = 10;

function Facts({ result }: { result: TaskResult }): JSX.Element {
  const { findings, changed, checks, failures, evidence } = result;
  return (
    <>
      {FAILURES.map(({ sort, title, icon, tone }) => (
        <FactList key={sort} title={title} open={sort !== 'known' && failures[sort].length <= FEW_FAILURES}>
          {failures[sort].map((name, index) => (
            <li key={index} class="failure">
              <Icon name={icon} tone={tone} />
              {legible(name)}
            </li>
          ))}
        </FactList>
      ))}
      <FactList title="Findings" open>
        {findings.map(({ path, line, text }, index) => (
          <li key={index}>
            <FileLink to={{ path, line }}>{`${path}:${line}`}</FileLink>
            <p>{text}</p>
          </li>
        ))}
      </FactList>
      <FactList title="Changed" open>
        {changed.map((path) => (
          <li key={path}>
            <FileLink to={{ path }}>{path}</FileLink>
          </li>
        ))}
      </FactList>
      <FactList title="Checks" open>
        {checks.map(({ name, outcome }, index) => (
          <li key={index} class="line">
            <CheckIcon outcome={outcome} />
            {name} <span class="muted">{outcome.replaceAll('_', ' ')}</span>
          </li>
        ))}
      </FactList>
      <FactList title="Evidence" open={evidence.length <= SHORT_LIST && changed.length === 0}>
        {evidence.map((at, index) => (
          <li key={index}>
            <FileLink to={targetOf(at)}>{place(at)}</FileLink>
          </li>
        ))}
      </FactList>
    </>
  );
}

function CheckIcon({ outcome }: { outcome: string }): JSX.Element {
  if (outcome === 'passed') return <Icon name="check" tone="good" />;
  return outcome === 'failed' ? <Icon name="close" tone="error" /> : <Icon name="dash" tone="warning" />;
}

function FactList({
  title,
  open,
  children,
}: {
  title: string;
  open: boolean;
  children: ComponentChildren[];
}): JSX.Element | null {
  if (children.length === 0) return null;
  const summary = (
    <span class="caption">
      {title} <span class="badge">{children.length}</span>
    </span>
  );
  return (
    <Fold summary={summary} startOpen={open}>
      <ul class="facts" aria-label={title}>
        {children}
      </ul>
    </Fold>
  );
}
