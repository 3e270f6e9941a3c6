ARG PYTHON=3.15
FROM docker.io/library/python:${PYTHON}-slim
LABEL mrgrade=examiner
RUN apt-get update && apt-get install --yes --no-install-recommends libseccomp2

# What changes least comes first, so that a new kit or library installs only itself.
WORKDIR /opt/mrgrade
COPY requirements.txt ./
RUN python -m pip install --no-cache-dir --requirement requirements.txt
COPY libraries.txt ./
RUN python -m pip install --no-cache-dir --requirement requirements.txt --requirement libraries.txt
COPY *.whl ./
RUN python -m pip install --no-cache-dir --no-deps *.whl && rm *.whl

# Students must share no folder. The engine mounts those in /dev afresh at each start.
CMD ["sh", "-c", "chmod -f o-w /tmp /var/tmp /run/lock /dev/shm /dev/mqueue; exec python -I -m grader.container.inside"]
