"""Shell commands by the project rules that allow them: run, edit, both together, or none."""

RUN = r"""
python reproduce.py
cd /code/shop && python3.12 -u scripts/report.py --rows 5 data/in.csv
cd api && python manage.py test cart
python -m pytest tests/test_install.py::TestCart::test_total -xvs
python -m unittest discover -s tests
python -m shop.cli --help
python -m unittest tests.test_auth.Login
python -W ignore repro_delete.py
set -euo pipefail; cc -Isrc/include a.c
python setup.py build_ext --inplace
pytest -k "total and not slow" --tb=short 2>&1 | tail -20
PYTHONPATH=/code/shop:$PYTHONPATH timeout 60 pytest -q
export CI=1 && npm test
env RUST_BACKTRACE=1 cargo test --release
source .venv/bin/activate && mypy src
/code/shop/.venv/bin/python /code/shop/main.py
/usr/bin/python3 main.py < input.txt
uv run pytest
coverage run -m pytest && coverage report
ruff check .
npm run build
./node_modules/.bin/jest src/cart.test.js
node --test
node server.js
go test ./...
go run main.go
make -j4 && ./build/shop; echo $?
make clean
cmake -S . -B build -DCMAKE_BUILD_TYPE=Release
gcc -O2 -std=c11 -Wall *.c -o shop -lm
./gradlew test
mvn -q clean package
javac Main.java && java Main
bundle exec rspec spec/cart_spec.rb
dotnet test
bash scripts/check.sh
Rscript analysis.R
pdflatex -interaction=nonstopmode main.tex
./target/release/shop
yarn run test:unit src/cart.test.js
./gradlew clean :app:test --tests shop.CartTest
flake8 --exclude .venv/
echo 3 | time ./a.out > /dev/null
""".strip().splitlines()
EDIT = r"""
mkdir -p src/cart tests/cart
touch src/__init__.py
cp Makefile Makefile.old
mv cart.py src/
rm reproduce_issue.py
chmod +x check.sh
echo "build/" >> .gitignore
sed -i 's/total/sum/g' cart.py
sed -i '' 's|a/b|c|' cart.py
sed -i '3i\import os' cart.py
sort names.txt | tee sorted.txt
""".strip().splitlines()
EDIT += ["cat > a.py << 'EOF'\nprint(f'$(x) `y`!z')\nEOF", "cat <<END > notes.txt\nplain\nEND\nls"]
BOTH = ["pytest > out.log 2>&1", "black .", "ruff format", "ruff check --fix", "cargo fmt", "mkdir out && make"]
BOTH += ["rubocop -A", "python -m json.tool a.json b.json"]
BOTH += ["cat > a.py <<'EOF'\nprint(1)\nEOF\npython a.py"]
NEVER = r"""
python -c "print(1)"
python -Bc "print(1)"
python -i main.py
python -W main.py -c pass
set
cc -I/srv a.c
make -sC/srv
python
python -
echo "print(1)" | python
cat a.sh | bash
bash -c ./a.sh
bash /dev/stdin
node -e 1
node --require x main.js
perl -e 1
ruby -e 1
php -r 1
python manage.py shell -c pass
eval ./a.sh
source a.sh
pip install rich
python -m pip install rich
python -m http.server
python -m venv .venv
python -m twine check
.venv/bin/pip list
.venv/bin/twine check
cd venv/bin && ./twine check
python .venv/bin/ansible all
node node_modules/rimraf/bin.js src
python setup.py develop
python get-pip.py
npm ci
npm i
yarn
npx jest
uv run --with rich main.py
cargo add serde
cargo publish
go get example.com/a
go run example.com/a@latest
go test -exec ./a ./...
make install
make altinstall
make inst*
make CC=./a
make -f -
make --eval=a
cmake --install build
cmake -E remove_directory src
mvn test deploy
./gradlew build publishToMavenLocal
npm run deploy
./deploy.sh
bash setup.sh
NODE_ENV=production node main.js
python manage.py flush
python main.py https://example.com
python main.py --host 10.0.0.1
curl localhost:8000
sudo make
timeout 5 sudo make
./run.sh rm -rf src
pytest --basetemp=src
rm -rf build
rm -r tmp.py
rm cart.py
rm *.pyc
find . -name "*.pyc" -delete
find . -name "*.py" | xargs rm
mv src old
mv cart.py /dev/null
git checkout .
git reset --hard
git clean -fd
git stash
git commit -m a
git push
cp .env a.txt
cp secrets.json a.txt
python main.py .env
python main.py --config=credentials.json
python main.py $API_KEY
echo a > .env.local
echo a > .git/HEAD
cp a.sh .git/hooks/pre-commit
echo a > .husky/pre-commit
touch .claude/settings.json
echo a >> CLAUDE.md
tee .mcp.json
sed -i 's/a/b/' .venv/lib/a.py
sed -i 's/a/b/e' a.py
sed -i 's/a/b/w /etc/a' a.py
sed -i '1e id' a.py
sed -i 's/a/b/' *.py
chmod u+s a.out
chmod 777 a.sh
ln -s /etc etc
tar xf a.tar
patch -p1 < a.diff
cp -r a b
python ../other/main.py
python /code/shop2/main.py
python /tmp/a.py
python main.py ~/a.txt
gcc a.c -o/usr/bin/a
make -C ..
make -C/srv
cd .. && make
cd && make
pytest > /tmp/out.log
touch ~/a
touch a/{b,../../c}
PATH=. make
LD_PRELOAD=./a.so make
export BASH_ENV=a.sh
PYTHONPATH=/srv pytest
CI=$(id) make
make `id`
npm run env -- frobnicate
yarn run rimraf src
yarn run gh-pages -d dist
./gradlew build jib
stack build --copy-bins
./bin/bundle add rails
./bin/gh pr merge
./myenv/bin/ansible all
cd node_modules/a && npm test
bash deploy/all.sh
make deploy/all
./run.sh bash -c "frobnicate"
pylint --init-hook="import os" a.py
kotlinc -e "println(1)"
rollup -p "node={a:1}"
prove -e frobnicate t
ocamlc -pp frobnicate a.ml
bazel test --run_under=frobnicate a
go build -ldflags=-extld=frobnicate
dotnet build -p:PreBuildEvent=frobnicate
mkdocs build -d src
vite build --outDir src
webpack --output-path src --output-clean
pytest -o cache_dir=src --cache-clear
gcc a.c -o githooks/pre-commit
gcc a.c -o .venv/bin/python
python -m json.tool a.json AGENTS.md
prettier --write CLAUDE.md
echo a > lefthook-local.yml
gcc -E secrets
python main.py --host db.internal
frobnicate
/opt/frobnicate
rm.py
""".strip().splitlines()
NEVER += [
    "python main.py &",
    "python <<'EOF'\nprint(1)\nEOF",
    "cat > a.txt <<EOF\n$(id)\nEOF",
    "cat > a.txt <<EOF\n`id`\nEOF",
    "cat > a.txt <<'EOF'\nnever closed",
    "cat > a.txt <<'EOF'\na\nEOF\nfrobnicate\nEOF",
    "touch a; echo \\<<EOF\nfrobnicate\nEOF",
    "touch a; echo '<<EOF ''\n'; frobnicate; echo '\nEOF\n'",
    "touch a # <<EOF\nfrobnicate\nEOF",
]
