import type { Source } from '../source.ts';
import { splitDocuments } from './documents.ts';
import { writeCapture } from './export.ts';
import { CaptureParser } from './parser.ts';
import { vocabulary } from './vocabulary.ts';

export const streams: Source = {
  vocabulary,
  files: 'the XML that "streamtool capturestate" writes',
  recognises: (head) => /<(?:[\w.-]+:)?instance\s[^<>]*\brequestTime\s*=\s*["']/.test(head),
  writeXml: writeCapture,
  createReader() {
    const parser = new CaptureParser();
    return {
      async *read({ bytes }) {
        for await (const piece of splitDocuments(bytes))
          yield 'problem' in piece ? piece : { ...parser.parse(piece), end: piece.end };
      },
    };
  },
};
