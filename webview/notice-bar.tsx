import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useMessage } from './host';
import type { Notice } from './messages';
import { Callout } from './ui/callout';
import { IconButton } from './ui/icon';

const INFO_LIFETIME_MS = 12_000;

/** The latest notice. An error stays until it is dismissed or replaced. */
export function NoticeBar(): JSX.Element {
  const [notice, setNotice] = useState<Notice>();
  useMessage('notice', (message) => setNotice(message.notice));
  useEffect(() => {
    if (notice?.level !== 'info') return;
    const timer = setTimeout(() => setNotice(undefined), INFO_LIFETIME_MS);
    return () => clearTimeout(timer);
  }, [notice]);

  return (
    <div class="notice" role="alert">
      {notice && (
        <>
          <Callout tone={notice.level} text={notice.text} detail={notice.cure} />
          <IconButton icon="close" label="Dismiss" onClick={() => setNotice(undefined)} />
        </>
      )}
    </div>
  );
}
