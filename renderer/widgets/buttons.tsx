import { Check, Copy, Monitor, Moon, Sun } from 'lucide-react';
import { useState } from 'react';
import { visibleLines } from '../../shared/text/visible.ts';
import { setPreferences, showError, useApp } from '../session/app.ts';
import { type Command, perform } from '../session/commands.ts';
import { copyText } from '../ui/clipboard.ts';
import { IconButton, type IconButtonProps } from '../ui/inputs.tsx';
import { hintOf } from '../ui/keys.ts';

export function CommandButton({ command, ...rest }: { command: Command } & Omit<IconButtonProps, 'label'>) {
  return <IconButton label={command.title} title={hintOf(command)} onClick={() => perform(command)} {...rest} />;
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState(false);
  const copy = () => copyText(visibleLines(text)).then(() => setCopied(true), showError);
  return (
    <IconButton
      icon={copied ? Check : Copy}
      label={copied ? 'Copied' : label}
      onClick={copy}
      onBlur={() => setCopied(false)}
    />
  );
}

const THEMES = {
  system: { icon: Monitor, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
} as const;

export function ThemeButton() {
  const theme = useApp((app) => app.preferences.theme);
  const { icon, next } = THEMES[theme];
  return (
    <IconButton
      icon={icon}
      label={`Theme: ${theme}. Switch to ${next}`}
      onClick={() => setPreferences({ theme: next })}
    />
  );
}

export function themeCommand(theme: keyof typeof THEMES): Command {
  return { title: `Use the ${theme} theme`, keys: [], run: () => setPreferences({ theme }), anywhere: true };
}
