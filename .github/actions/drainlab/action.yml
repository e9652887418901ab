name: drainlab
description: Runs scenarios against the AWS Node Termination Handler, or checks your own files, and keeps the report.

inputs:
  scenarios:
    description: Scenario files, folders or built-in names, one to a line. With none and no profile, the core profile runs.
  check:
    description: Folders or files for drainlab check, one to a line. With these, no scenario is run.
  exclude:
    description: Patterns for what check leaves out, one to a line.
  strict:
    description: If true, check fails on warnings, and scenarios fail on known defects.
  profile:
    description: Profiles, with commas between them.
  handler:
    description: A release, a checkout's folder or, on kind, an image. The default is the release that drainlab tests by default.
  chart:
    description: A Helm chart in place of the handler's own.
  cluster:
    description: local or kind.
    default: local
  node-image:
    description: kind's node image.
  repeat:
    description: How many times to make each run.
  shard:
    description: The part of the selection to run, such as 2/4.
  archive:
    description: The address or path of an archive from make dist, which spares the five-minute build.
  sha256:
    description: That archive's checksum. It is required with an address.
  out:
    description: A new folder for the results.
    default: drainlab-out
  artifact:
    description: The name under which that folder is uploaded. It must differ between the jobs of a matrix. Empty means no upload.
    default: drainlab-report

runs:
  using: composite
  steps:
    # The runner's own Go fetches any toolchain that is needed. setup-go would change the rest of the caller's job.
    - name: Get drainlab
      shell: bash
      env:
        GOTOOLCHAIN: auto
        ARCHIVE: ${{ inputs.archive }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        home=$GITHUB_ACTION_PATH/../../..
        if [[ -z $ARCHIVE ]]; then exec make -C "$home" build; fi
        if [[ $ARCHIVE == https://* ]]; then
          : "${SHA256:?an archive from an address needs the input sha256}"
          curl --fail --silent --show-error --location --output "$RUNNER_TEMP/drainlab.tar.gz" "$ARCHIVE"
          ARCHIVE=$RUNNER_TEMP/drainlab.tar.gz
        fi
        if [[ $SHA256 ]]; then sha256sum --check <<< "$SHA256  $ARCHIVE"; fi
        mkdir -p "$home/bin"
        tar --extract --file "$ARCHIVE" --directory "$home/bin" drainlab
    - name: Run drainlab
      shell: bash
      env:
        GOTOOLCHAIN: auto
        SCENARIOS: ${{ inputs.scenarios }}
        CHECK: ${{ inputs.check }}
        EXCLUDE: ${{ inputs.exclude }}
        STRICT: ${{ inputs.strict }}
        PROFILE: ${{ inputs.profile }}
        HANDLER: ${{ inputs.handler }}
        CHART: ${{ inputs.chart }}
        CLUSTER: ${{ inputs.cluster }}
        NODE_IMAGE: ${{ inputs.node-image }}
        REPEAT: ${{ inputs.repeat }}
        SHARD: ${{ inputs.shard }}
        OUT: ${{ inputs.out }}
      run: |
        paths=()
        while read -r path; do
          if [[ $path ]]; then paths+=("$path"); fi
        done <<< "${CHECK:-$SCENARIOS}"
        if [[ $CHECK ]]; then
          command=(check)
          while read -r pattern; do
            if [[ $pattern ]]; then command+=("--exclude=$pattern"); fi
          done <<< "$EXCLUDE"
        else
          command=(run ${PROFILE:+"--profile=$PROFILE"} ${REPEAT:+"--repeat=$REPEAT"} ${SHARD:+"--shard=$SHARD"})
        fi
        PATH="$GITHUB_ACTION_PATH/../../../bin:$PATH"
        drainlab "${command[@]}" ${STRICT:+"--strict=$STRICT"} ${HANDLER:+"--handler=$HANDLER"} ${CHART:+"--chart=$CHART"} \
          ${CLUSTER:+"--cluster=$CLUSTER"} ${NODE_IMAGE:+"--node-image=$NODE_IMAGE"} --out="$OUT" -- "${paths[@]}"
    - name: Show the summary
      if: ${{ !cancelled() }}
      shell: bash
      env:
        OUT: ${{ inputs.out }}
      run: if [[ -f $OUT/summary.md ]]; then cat -- "$OUT/summary.md" >> "$GITHUB_STEP_SUMMARY"; fi
    - if: ${{ !cancelled() && inputs.artifact }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}
