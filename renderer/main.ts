import '@fontsource-variable/inter';
import './ui/theme.css';
import './ui/controls.css';
import './ui/floating.css';
import './ui/forms.css';
import './features/live/live.css';
import './features/graph/graphviz.ts';
import { LABEL_FONT } from './features/graph/labels.ts';
import { start } from './shell/start.ts';

// Nothing can be laid out without it.
void document.fonts.load(LABEL_FONT);
// The server opens the trace while the views load, which are most of the script.
const started = start();
void import('./shell/page.tsx').then(({ showPage }) => showPage(started));
