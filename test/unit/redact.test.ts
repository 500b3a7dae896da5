import { expect, test } from 'vitest';
import { secretsIn } from '../../engine/sources/streamsets/secrets.ts';
import { redact } from '../../shared/text/redact.ts';

test.for([
  ['jdbc:mysql://app:hunter2@db/x', 'jdbc:mysql://app:***@db/x'],
  ['jdbc:mysql://app:hun/ter2@db/x', 'jdbc:mysql://app:***@db/x'],
  ['https://registry:8081/users/ada@example.org', 'https://registry:8081/users/ada@example.org'],
  ['user=app pass=hunter2 bypass=true', 'user=app pass=*** bypass=true'],
  ['second pass: 12 records', 'second pass: 12 records'],
  ['basic.auth.user.info=app:hunter2', 'basic.auth.user.info=***'],
  ['target=db%3Fpassword%3Dhunter2%26user%3Dapp', 'target=db%3Fpassword%3D***%26user%3Dapp'],
  ['user=app;Password=hunter2;db=x', 'user=app;Password=***;db=x'],
  [String.raw`{"password": "hun\"ter2", "user": "app"}`, '{"password": ***, "user": "app"}'],
  [String.raw`{\"password\":\"hunter2\",\"user\":\"app\"}`, String.raw`{\"password\":\"***\",\"user\":\"app\"}`],
  [
    '<user>app</user><db:password type="x">hunter2</db:password>',
    '<user>app</user><db:password type="x">***</db:password>',
  ],
  ['<property name="db.password" value="hunter2"/>', '<property name="db.password" value="***"/>'],
  ['{"name":"password","value":"hunter2"}', '{"name":"password","value":"***"}'],
  ['up{password=hunter2}', 'up{password=***}'],
  ['Authorization: Basic YWRhOmh1bnRlcjI=', 'Authorization: Basic ***'],
  ['Basic Subscription', 'Basic Subscription'],
  ['billing.token::Main', 'billing.token::Main'],
  ['The password has expired, and the token is not valid', 'The password has expired, and the token is not valid'],
])('%s', ([text, expected]) => {
  expect(redact(text)).toBe(expected);
});

test('a password in a URL among the settings is known, so that it is masked where it stands alone', () => {
  expect(secretsIn([{ name: 'connectionString', value: 'jdbc:mysql://app:hunter2@db/x' }])).toEqual(['hunter2']);
});
