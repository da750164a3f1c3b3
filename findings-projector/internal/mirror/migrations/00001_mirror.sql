-- +goose Up

-- The graph's event log, every column unchanged.
CREATE TABLE findings.asset_registry_events (
    sequence            bigint           PRIMARY KEY,
    event_id            uuid             NOT NULL,
    recorded_at         timestamptz      NOT NULL,
    tenant_id           text COLLATE "C" NOT NULL,
    asset_id            text COLLATE "C" NOT NULL,
    asset_type          text COLLATE "C" NOT NULL,
    event_type          text COLLATE "C" NOT NULL,
    source              text COLLATE "C" NOT NULL,
    occurred_at         timestamptz      NOT NULL,
    actor_ref           text COLLATE "C" NOT NULL,
    payload_json        text             NOT NULL,
    payload_hash        text COLLATE "C" NOT NULL,
    previous_event_hash text COLLATE "C" NOT NULL,
    event_hash          text COLLATE "C" NOT NULL,
    chain_hash          text COLLATE "C" NOT NULL,
    CONSTRAINT chk_asset_registry_events_sequence CHECK (sequence > 0),
    CONSTRAINT chk_asset_registry_events_asset_type
        CHECK (asset_type IN ('image', 'container', 'service', 'integration', 'plugin', 'host'))
);

-- Every index slows catching up. This one serves redaction, an asset's history
-- and, since an id starts with its tenant, a tenant's events.
CREATE INDEX ix_asset_registry_events_asset ON findings.asset_registry_events (asset_id);

-- The checkpoint. No row, or a row of nulls, means the start of the log.
CREATE TABLE findings.asset_registry_projection_offsets (
    singleton              boolean PRIMARY KEY DEFAULT true,
    last_graph_recorded_at timestamptz,
    last_graph_event_id    uuid,
    CONSTRAINT chk_asset_registry_projection_offsets_singleton CHECK (singleton),
    CONSTRAINT chk_asset_registry_projection_offsets_whole
        CHECK ((last_graph_recorded_at IS NULL) = (last_graph_event_id IS NULL))
);

-- The pinned epoch. No row, or a null, means that the next one seen is adopted.
CREATE TABLE findings.asset_registry_feed_state (
    singleton    boolean PRIMARY KEY DEFAULT true,
    stream_epoch uuid,
    CONSTRAINT chk_asset_registry_feed_state_singleton CHECK (singleton)
);

-- One row per rebaseline: where the mirror stood when it was archived.
CREATE TABLE findings.asset_registry_baselines (
    baseline               integer     PRIMARY KEY,
    archived_at            timestamptz NOT NULL DEFAULT clock_timestamp(),
    last_graph_recorded_at timestamptz,
    last_graph_event_id    uuid,
    stream_epoch           uuid
);

-- The rows of every earlier mirror. It has none of the mirror's checks, so that
-- it takes a damaged one too.
CREATE TABLE findings.asset_registry_archive (
    baseline integer NOT NULL,
    LIKE findings.asset_registry_events,
    PRIMARY KEY (baseline, sequence)
);

CREATE INDEX ix_asset_registry_archive_asset ON findings.asset_registry_archive (asset_id);
