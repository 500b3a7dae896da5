import { fromEvent } from 'file-selector';
import { Download } from 'lucide-react';
import { useEffect, useState } from 'react';
import { desktop } from '../api/desktop.ts';
import { showError } from '../session/app.ts';
import { openFiles, openPaths } from '../session/opening.ts';

/** Takes files and folders dropped anywhere on the page. */
export function DropTarget() {
  const [hovering, setHovering] = useState(false);

  useEffect(() => {
    const listening = new AbortController();
    const on = (type: 'dragover' | 'dragleave' | 'drop', handle: (event: DragEvent) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        handle(event);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    on('dragover', () => setHovering(true));
    on('dragleave', (event) => setHovering(event.relatedTarget !== null));
    on('drop', (event) => {
      setHovering(false);
      openDropped(event).catch(showError);
    });
    return () => listening.abort();
  }, []);

  if (!hovering) return null;
  return (
    <div className="drop-target">
      <Download size={28} />
      Drop to open a trace or import captures
    </div>
  );
}

async function openDropped(event: DragEvent): Promise<void> {
  const bridge = desktop;
  if (bridge) await openPaths([...event.dataTransfer!.files].map((file) => bridge.pathOf(file)));
  else await openFiles((await fromEvent(event)) as File[]);
}
