const SECRETS = [
  // user:password@ in a URL
  /(?<=\w:\/\/[^\s/:@]*:)[^\s/]+(?=@)/g,
  /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g,
  /(?<=(?:password|passwd|pwd|passphrase|secret|token|(?:api|access|account|secret)[_-]?key)["']?[ \t]*[=:][ \t]*)(?:"[^"]*"|'[^']*'|\{[^{}]*\}|[^\s;,&]+)/gi,
  // user/password@ in an Oracle URL, and SQL that sets a password
  /(?<=jdbc:oracle:\w+:[^\s/@:]+\/)(?:"[^"]*"|\S+)(?=@)/gi,
  /(?<=\b(?:identified by|password) )(?:'[^']*'|"[^"]*")/gi,
  /(?<=--(?:password|passwd|token)[ \t]+)\S+/gi,
];

/** For text from other programs, before it is shown or stored: their messages may repeat what they were given. */
export function redact(text: string): string {
  return SECRETS.reduce((result, secret) => result.replace(secret, '***'), text);
}
