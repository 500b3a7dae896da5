const NAME = '(?:password|passwd|pwd|passphrase|secret|token|(?:api|access|account|secret)[_-]?key)';

/** Space is bounded in these, since a long run of it would else be searched again from each character. */
const SECRETS = [
  // user:password@ in a URL
  /(?<=\w:\/\/[^\s/:@]*:)[^\s/]+(?=@)/g,
  /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g,
  new RegExp(
    String.raw`(?<=${NAME}["']?[ \t]{0,40}[=:][ \t]{0,40})(?:"(?:[^"\\]|\\.)*"|'[^']*'|\{[^{}]*\}|[^\s;,&]+)`,
    'gi',
  ),
  // JSON inside a JSON string, an XML element, and a name with its value beside it
  new RegExp(String.raw`(?<=${NAME}\\+"\s{0,40}:\s{0,40}\\+").*?(?=\\+"(?:\s*[,}\]]|$))`, 'gi'),
  new RegExp(String.raw`(?<=<[\w:.-]*${NAME}(?:\s[^<>]{0,200})?>)[^<]+`, 'gi'),
  new RegExp(String.raw`(?<=${NAME}\\*["'],?\s{0,40}\\*["']?value\\*["']?\s{0,40}[=:]\s{0,40}\\*["'])[^"'\\]+`, 'gi'),
  // user/password@ in an Oracle URL, and SQL that sets a password
  /(?<=jdbc:oracle:\w+:[^\s/@:]+\/)(?:"[^"]*"|\S+)(?=@)/gi,
  /(?<=\b(?:identified by|password) )(?:'[^']*'|"[^"]*")/gi,
  /(?<=--(?:password|passwd|token)[ \t]{1,40})\S+/gi,
];

/** For text from other programs, before it is shown or stored: their messages may repeat what they were given. */
export function redact(text: string): string {
  return SECRETS.reduce((result, secret) => result.replace(secret, '***'), text);
}

/** What `redact` would hide, without its quotes. */
export function secretsWithin(text: string): string[] {
  return SECRETS.flatMap((secret) => text.match(secret) ?? []).map((found) => found.replace(/^["'{]|["'}]$/g, ''));
}
