const URL_PASSWORD = /(\b[a-z][\w+.-]{0,20}:\/\/[^\s:/"\\]*:)[^\s/"\\]*@/gi;
const SECRET_PARAMETER = /((?:[?&]token|password)=)[^\s&"\\]*/gi;

/** Takes passwords out of URLs, and the given secrets out of anything. */
export function redact(text: string, secrets: readonly string[] = []): string {
  const clean = text.replace(URL_PASSWORD, '$1***@').replace(SECRET_PARAMETER, '$1***');
  return secrets.reduce((result, secret) => result.replaceAll(secret, '***'), clean);
}
