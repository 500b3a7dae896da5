import { CircleAlert, X } from 'lucide-react';
import { useEffect } from 'react';
import { showError, useApp } from '../session/app.ts';
import { Button, IconButton } from '../ui/inputs.tsx';

export function ErrorToast() {
  const error = useApp((app) => app.error);
  if (error === null) return null;
  return (
    <div className="toast error-bubble row" role="alert" data-level="error">
      <CircleAlert size={16} className="inked" />
      <p>{error}</p>
      <IconButton icon={X} label="Dismiss the error" onClick={() => useApp.setState({ error: null })} />
    </div>
  );
}

const REMARK_TIME = 5000;
const UNDO_TIME = 20_000;

export function RemarkToast() {
  const remark = useApp((app) => app.remark);
  useEffect(() => {
    const timer = remark && setTimeout(() => useApp.setState({ remark: null }), remark.undo ? UNDO_TIME : REMARK_TIME);
    return () => clearTimeout(timer ?? undefined);
  }, [remark]);
  // Always there, since a screen reader announces only changes to a region that it knows.
  return (
    <div aria-live="polite">
      {remark && (
        <p className="remark">
          {remark.text}
          {remark.undo && <Button label="Undo" className="link" onClick={() => remark.undo!().catch(showError)} />}
        </p>
      )}
    </div>
  );
}
