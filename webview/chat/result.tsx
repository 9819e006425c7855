import type { ComponentChildren, JSX } from 'preact';
import type { TaskResult } from '../../core/internal';
import { count, place, plural } from '../format';
import { Callout } from '../ui/callout';
import { FileLink, targetOf } from '../ui/file-link';
import { Fold } from '../ui/fold';
import { Icon, type Tone } from '../ui/icon';

/** What a task came to. Every line is from the log; the model's own words are in the answer above it. */
export function Result({ result, lead }: { result: TaskResult; lead?: string }): JSX.Element {
  const { failure, reason, remarks, turns, usage } = result;
  const { icon, tone, title } = outcomeOf(result);
  const stopped = failure?.code === 'cancelled';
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
      {failure && !stopped && <Callout tone={tone ?? 'error'} text={failure.cause} detail={failure.cure} />}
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

function outcomeOf({ status, failure, verified, changed }: TaskResult): {
  icon: string;
  tone?: Tone;
  title: string;
} {
  if (failure?.code === 'cancelled') return { icon: 'stop-circle', title: 'Stopped' };
  if (status === 'failed') return { icon: 'error', tone: 'error', title: 'Failed' };
  if (failure?.code === 'ungrounded') return { icon: 'warning', tone: 'warning', title: 'Ungrounded' };
  if (failure?.code === 'stuck') return { icon: 'sync-ignored', tone: 'warning', title: 'Stuck' };
  if (status !== 'done') return { icon: 'warning', tone: 'warning', title: 'Needs you' };
  if (changed.length === 0) return { icon: 'pass', tone: 'good', title: 'Done' };
  return verified
    ? { icon: 'verified', tone: 'good', title: 'Done and checked' }
    : { icon: 'unverified', tone: 'warning', title: 'Done, not checked' };
}

/** Longer evidence starts folded. */
const SHORT_LIST = 4;

function Facts({ result: { findings, changed, checks, evidence } }: { result: TaskResult }): JSX.Element {
  return (
    <>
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
