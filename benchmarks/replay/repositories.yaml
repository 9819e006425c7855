# Public repositories, and the commits of theirs that are replayed.
# checks: how the project itself is checked. They are run only to confirm a failure that Reins calls old.
# planted: the unrelated red test of a commit that is marked so.
# break: a line that goes in after the one which begins with `after`, and which the project's tests notice.

- name: jshttp/cookie
  checks: [npm test, npm run lint]
  planted:
    path: test/planted.js
    text: |
      it('planted', function () { throw new Error('red before the change') })
  break: { path: index.js, after: 'function serialize(', line: "  if (name === 'foo') name = 'oof'" }
  commits:
    - { hash: 6a8b8f5a49af7897b98ebfb29a1c4955afa3d33e }
    - { hash: 47917c9c2c56887c53d68e23159a7e1c3f7cb958, planted: true }
    - { hash: e10042845354fea83bd8f34af72475eed1dadf5c }
    - { hash: 84a156749b673dbfbf43679829b15be09fbd8988, planted: true }
    - { hash: 042073f1d679b9c7fb7d64660d3c6d372bd1f468 }
    - { hash: 16ded6894d38d653b5c7c6ad34f6ea0a1e6c0938 }

- name: google/uuid
  checks: [go test ./..., go vet ./...]
  planted:
    path: planted_test.go
    text: |
      package uuid

      import "testing"

      func TestPlanted(t *testing.T) { t.Fatal("red before the change") }
  break: { path: uuid.go, after: 'func (uuid UUID) URN(', line: "\tuuid[0]++" }
  commits:
    - { hash: 2d3c2a9cc518326daf99a383f07c4d3c44317e4d }
    - { hash: 0e97ed3b537927cb4afea366bc4cc36f6eb37e75, planted: true }
    - { hash: e8d82d30a3eb641530570da83295395651911778 }
    - { hash: 9ee7366e66c9ad96bab89139418a713dc584ae29, planted: true }
    - { hash: cd5fbbdd02f3e3467ac18940e07e062be1f864b4 }

- name: spf13/pflag
  checks: [go test ./..., go vet ./...]
  planted:
    path: planted_test.go
    text: |
      package pflag

      import "testing"

      func TestPlanted(t *testing.T) { t.Fatal("red before the change") }
  break: { path: flag.go, after: 'func (f *FlagSet) Changed(', line: "\tname += \"x\"" }
  commits:
    - { hash: 298bcdf4e200c0d9b3818f03c7adaa10192874e4 }
    - { hash: ad27a401853e78fbd8025291e61fe703cfdaea98, planted: true }
    - { hash: ed81e5b5da02e7e859045affe37dbd59116d9202 }
    - { hash: 666b603e380566b3faf684b385848e6d9fc63004 }

- name: pallets/itsdangerous
  checks: &python
    - .venv/bin/python -m pytest
    - .venv/bin/python -m mypy
    - .venv/bin/python -m ruff check --no-fix
    - .venv/bin/python -m ruff format --check
  planted: &pytest
    path: tests/test_planted.py
    text: |
      def test_planted():
          raise ValueError("red before the change")
  break: { path: src/itsdangerous/encoding.py, after: 'def base64_encode(', line: '    string = string[1:]' }
  commits:
    - { hash: 7f4dcf83a07bb3d53f4e0e65ef1b43327b4cca90 }
    - { hash: 177196d3a5c7ad37b8ccbd0f88445aced07f1ca0, planted: true }
    - { hash: 506ca21d8cc1d16313270c37b6990c9e7762f68e }

- name: pallets/click
  checks: *python
  planted: *pytest
  break: { path: src/click/_compat.py, after: 'def term_len(', line: '    x += " "' }
  commits:
    - { hash: f316d5cb3aa89b57c14aee54da6ac9062ac5bec4 }
    - { hash: 047adef258fc25566163ffc3efd14effc0ef7352, planted: true }

- name: tj/commander.js
  checks: [npm test, npm run check:type, npm run check:lint, npm run check:format]
  planted:
    path: tests/planted.test.js
    text: |
      test('planted', () => {
        expect('red before the change').toBe('');
      });
  break: { path: lib/option.js, after: 'function camelcase(', line: "  str = str.replace('-', '');" }
  commits:
    - { hash: 68199e64b31851839c03dff1567a81d7714baa08 }
