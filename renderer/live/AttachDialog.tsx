import { useMutation, useQuery } from '@tanstack/react-query';
import { CircleCheck, Trash2 } from 'lucide-react';
import { useRef } from 'react';
import { create } from 'zustand';
import type { ApiReply } from '../../shared/api.ts';
import { HIDDEN_WEBHOOK } from '../../shared/live-api.ts';
import { call } from '../api/client.ts';
import { apiQuery } from '../api/queries.ts';
import { closeDialog } from '../state/app.ts';
import { IconButton } from '../ui/buttons.tsx';
import { Modal } from '../ui/Modal.tsx';
import { AlertRules } from './AlertRules.tsx';
import { type AttachForm, attachmentOf, credentialsOf, formOf, NEW_ATTACHMENT, originOf } from './attach-form.ts';
import { attach } from './attaching.ts';
import { Failure } from './Failure.tsx';
import { askToNotify } from './notifications.ts';
import { type Field, ORIGINS, OriginFields, SECONDS } from './OriginFields.tsx';

type Outcome = Partial<ApiReply<'testConnection'>>;

/** Outlasts the dialog, so that neither a stray Escape nor a failed attempt loses what was typed. `profile` is the one loaded. */
const useDraft = create<{ form: AttachForm; profile?: string; name: string }>(() => ({
  form: formOf(NEW_ATTACHMENT),
  name: '',
}));

export function AttachDialog() {
  const { data, refetch } = useQuery({ ...apiQuery('attachments', {}), refetchOnMount: 'always' });
  const profiles = data?.profiles ?? [];
  const element = useRef<HTMLFormElement>(null);
  const { form, profile, name } = useDraft();
  // One at a time, each giving the sentence that says how it went.
  const task = useMutation({
    mutationFn: (run: () => Promise<Outcome>) => run(),
  });
  const change = (changed: Partial<AttachForm>) => useDraft.setState({ form: { ...form, ...changed } });
  const checked = (run: () => Promise<Outcome>) => () => element.current!.reportValidity() && task.mutate(run);

  const test = () => call('testConnection', { origin: originOf(form), credentials: credentialsOf(form) });
  const load = (chosen: string) => {
    const found = profiles.find((each) => each.name === chosen);
    useDraft.setState({ form: formOf(found?.attachment ?? NEW_ATTACHMENT), profile: found?.name, name: chosen });
    task.reset();
  };
  const save = async () => {
    await call('saveProfile', { name, attachment: attachmentOf(form), from: profile });
    await refetch();
    useDraft.setState({ profile: name.trim() });
    return { summary: `Saved the profile ${name.trim()}.` };
  };
  const forget = async () => {
    await call('deleteProfile', { name: profile! });
    await refetch();
    useDraft.setState({ profile: undefined });
    return { summary: `Deleted the profile ${profile}.` };
  };
  const start = async () => {
    const attachment = attachmentOf(form);
    if (attachment.alerts.rules.length > 0) void askToNotify();
    await attach({ attachment, credentials: credentialsOf(form), profile });
    // Control is allowed anew for each attachment, unless a profile says so.
    change({ allowControl: form.allowControl && !!profile, password: '', token: '' });
    return {};
  };

  const field: Field = (label, part, placeholder = '', more = {}) => (
    <label className={`labelled ${more.className ?? ''}`}>
      <span>{label}</span>
      <input
        value={form[part] ?? ''}
        placeholder={placeholder}
        autoComplete="off"
        spellCheck={false}
        onChange={({ target }) => change({ [part]: target.value })}
        {...more}
        className="field"
      />
    </label>
  );
  const failure = task.error ? { message: task.error.message, remedy: null } : task.data?.failure;

  return (
    <Modal title="Attach to a running system" className="attach" onCancel={closeDialog}>
      <form
        ref={element}
        onSubmit={(event) => {
          event.preventDefault();
          if (!task.isPending) task.mutate(start);
        }}
      >
        <div className="attach-columns">
          <fieldset className="form-grid">
            <legend>Source</legend>
            <div className="segments wide">
              {Object.entries(ORIGINS).map(([type, label]) => (
                <label key={type}>
                  <input
                    type="radio"
                    name="origin"
                    checked={form.type === type}
                    onChange={() => change({ type: type as keyof typeof ORIGINS })}
                  />
                  {label}
                </label>
              ))}
            </div>
            <OriginFields type={form.type} field={field} />
          </fieldset>
          <div>
            <fieldset className="form-grid">
              <legend>Recording</legend>
              {field('Seconds between captures', 'every', '', { ...SECONDS, required: true })}
              {field('Keep the last', 'keep', 'Everything; or 24h, 7d')}
              {form.type !== 'watch' && (
                <label className="check wide">
                  <input
                    type="checkbox"
                    checked={form.allowControl}
                    onChange={({ target }) => change({ allowControl: target.checked })}
                  />
                  Allow control <span className="muted">such as stopping and restarting</span>
                </label>
              )}
            </fieldset>
            <fieldset className="form-grid">
              <legend>Alerts</legend>
              <AlertRules rules={form.rules} onChange={(rules) => change({ rules })} />
              {form.webhook === HIDDEN_WEBHOOK ? (
                <p className="wide">
                  The profile’s webhook is used, and not shown.{' '}
                  <button type="button" className="link" onClick={() => change({ webhook: '' })}>
                    Replace or remove it
                  </button>
                </p>
              ) : (
                field('Webhook', 'webhook', 'Optional: a URL that gets each alert as JSON', {
                  type: 'url',
                  className: 'wide',
                })
              )}
            </fieldset>
          </div>
        </div>
        <div className="attach-outcome" role="status">
          {task.isPending && <progress aria-label="Waiting for an answer" />}
          {task.data?.summary && (
            <p className="outcome" data-level="ok">
              <CircleCheck size={14} /> {task.data.summary}
            </p>
          )}
          {failure && <Failure failure={failure} />}
        </div>
        <footer>
          {profiles.length > 0 && (
            <select
              className="field profile-field"
              aria-label="Profile"
              value={profile ?? ''}
              onChange={({ target }) => load(target.value)}
            >
              <option value="">Saved profiles</option>
              {profiles.map((each) => (
                <option key={each.name}>{each.name}</option>
              ))}
            </select>
          )}
          <input
            className="field profile-field"
            aria-label="Profile name"
            placeholder="Profile name"
            value={name}
            onChange={({ target }) => useDraft.setState({ name: target.value })}
          />
          <button type="button" className="button" disabled={!name.trim()} onClick={checked(save)}>
            Save
          </button>
          {profile && (
            <IconButton icon={Trash2} label={`Delete the profile ${profile}`} onClick={() => task.mutate(forget)} />
          )}
          <span className="spacer" />
          <button type="button" className="button" onClick={closeDialog}>
            Cancel
          </button>
          <button
            type="button"
            className="button"
            aria-disabled={task.isPending}
            onClick={task.isPending ? undefined : checked(test)}
          >
            Test connection
          </button>
          <button type="submit" className="button primary" aria-disabled={task.isPending}>
            Attach
          </button>
        </footer>
      </form>
    </Modal>
  );
}
