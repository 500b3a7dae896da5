import type { Source } from '../source.ts';
import { applicationsIn, buildTimeIn, isAdl } from './adl.ts';
import { splitDocuments } from './documents.ts';
import { writeCapture } from './export.ts';
import { CaptureParser } from './parser.ts';
import { connect } from './rest-connect.ts';
import { isSavedReply, SavedReplies } from './saved-replies.ts';
import { vocabulary } from './vocabulary.ts';

export const streams: Source = {
  vocabulary,
  files:
    'the XML that "streamtool capturestate" writes, Streams’ job snapshots and lists as JSON, and its .sab and .adl files',
  recognises: (head) => /<(?:[\w.-]+:)?instance\s[^<>]*\brequestTime\s*=\s*["']/.test(head),
  applications: {
    recognises: isAdl,
    bundleOf: (name) => /^.*?\.sab(?=\/)/i.exec(name)?.[0],
    read: applicationsIn,
    builtAt: buildTimeIn,
  },
  replies: { recognises: isSavedReply, collect: () => new SavedReplies() },
  connect,
  writeXml: writeCapture,
  createReader() {
    const parser = new CaptureParser();
    return {
      async *read({ bytes }) {
        for await (const piece of splitDocuments(bytes, (document) => parser.parseQuickly(document)))
          yield 'bytes' in piece ? { ...parser.parse(piece), end: piece.end } : piece;
      },
    };
  },
};
