-- +goose Up

-- Text is COLLATE "C" throughout: order is byte order, whatever the database's locale.

CREATE TABLE graph.asset_registry_events (
    sequence            bigint           NOT NULL,
    event_id            uuid             NOT NULL,
    recorded_at         timestamptz      NOT NULL,
    tenant_id           text COLLATE "C" NOT NULL,
    asset_id            text COLLATE "C" NOT NULL,
    asset_type          text COLLATE "C" NOT NULL,
    event_type          text COLLATE "C" NOT NULL,
    source              text COLLATE "C" NOT NULL,
    occurred_at         timestamptz      NOT NULL,
    actor_ref           text COLLATE "C" NOT NULL,
    payload_json        text COLLATE "C" NOT NULL, -- not jsonb, which would change the hashed bytes
    payload_hash        text COLLATE "C" NOT NULL,
    previous_event_hash text COLLATE "C" NOT NULL,
    event_hash          text COLLATE "C" NOT NULL,
    chain_hash          text COLLATE "C" NOT NULL,
    CONSTRAINT pk_asset_registry_events PRIMARY KEY (sequence),
    CONSTRAINT uq_asset_registry_events_cursor UNIQUE (recorded_at, event_id),
    CONSTRAINT chk_asset_registry_events_asset_type
        CHECK (asset_type IN ('image', 'container', 'service', 'integration', 'plugin', 'host'))
);
CREATE INDEX ix_asset_registry_events_tenant ON graph.asset_registry_events (tenant_id, recorded_at);
CREATE INDEX ix_asset_registry_events_asset ON graph.asset_registry_events (asset_id, recorded_at);

-- +goose StatementBegin
CREATE FUNCTION graph.refuse_all_but_redaction() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        OLD.payload_json := '';
        IF NEW IS NOT DISTINCT FROM OLD AND (
            SELECT event_type = 'asset.redacted' FROM graph.asset_registry_events
            WHERE asset_id = OLD.asset_id AND recorded_at > OLD.recorded_at
            ORDER BY recorded_at DESC LIMIT 1
        ) THEN
            RETURN NEW;
        END IF;
    END IF;
    RAISE EXCEPTION 'graph.asset_registry_events is append-only: % refused', TG_OP
        USING ERRCODE = 'restrict_violation';
END
$$;
-- +goose StatementEnd

CREATE TRIGGER refuse_update BEFORE UPDATE ON graph.asset_registry_events
    FOR EACH ROW EXECUTE FUNCTION graph.refuse_all_but_redaction();
CREATE TRIGGER refuse_removal BEFORE DELETE OR TRUNCATE ON graph.asset_registry_events
    FOR EACH STATEMENT EXECUTE FUNCTION graph.refuse_all_but_redaction();

-- The log's last position. Every writer locks this one row until it commits.
CREATE TABLE graph.log_head (
    singleton   boolean     NOT NULL DEFAULT true,
    sequence    bigint      NOT NULL,
    recorded_at timestamptz NOT NULL,
    chain_hash  text        NOT NULL,
    CONSTRAINT pk_log_head PRIMARY KEY (singleton),
    CONSTRAINT chk_log_head_singleton CHECK (singleton)
);
INSERT INTO graph.log_head (sequence, recorded_at, chain_hash) VALUES (0, 'epoch', '');

-- The key of the HMAC that turns a caller into an actor_ref.
CREATE TABLE graph.actor_secret (
    singleton boolean NOT NULL DEFAULT true,
    secret    bytea   NOT NULL,
    CONSTRAINT pk_actor_secret PRIMARY KEY (singleton),
    CONSTRAINT chk_actor_secret_singleton CHECK (singleton)
);
INSERT INTO graph.actor_secret (secret) VALUES (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

-- Each asset as of its last event, with the claims it is merged from. The key
-- is also the order of lists and exports.
CREATE TABLE graph.assets (
    created_at   timestamptz        NOT NULL, -- recorded_at of the first event
    recorded_at  timestamptz        NOT NULL, -- of the last event, like occurred_at and event_hash
    occurred_at  timestamptz        NOT NULL,
    deleted_at   timestamptz,
    tombstone    boolean            NOT NULL,
    tenant_id    text COLLATE "C"   NOT NULL,
    asset_type   text COLLATE "C"   NOT NULL,
    asset_id     text COLLATE "C"   NOT NULL,
    criticality  text COLLATE "C"   NOT NULL,
    event_hash   text COLLATE "C"   NOT NULL,
    claimants    text[] COLLATE "C" NOT NULL, -- tenant/source/scope of each claim
    payload_json text COLLATE "C"   NOT NULL,
    claims_json  text COLLATE "C"   NOT NULL,
    CONSTRAINT pk_assets PRIMARY KEY (tenant_id, asset_type, asset_id)
);
CREATE INDEX ix_assets_claimants ON graph.assets USING gin (claimants) WITH (gin_pending_list_limit = 256);

-- When a source last said that something is absent, so that an older
-- observation cannot bring it back. The subject is the asset id of a withdrawal,
-- or the tenant id of a snapshot, which speaks about every asset.
CREATE TABLE graph.absences (
    observed_at timestamptz      NOT NULL,
    subject     text COLLATE "C" NOT NULL,
    source      text COLLATE "C" NOT NULL,
    scope       text COLLATE "C" NOT NULL,
    CONSTRAINT pk_absences PRIMARY KEY (subject, source, scope)
);

-- What each live asset points at, to be searched from the other end: the ids it
-- depends on and, for an image, a stand-in id for each of its digests and tags.
CREATE TABLE graph.asset_links (
    target     text COLLATE "C" NOT NULL,
    asset_id   text COLLATE "C" NOT NULL,
    asset_type text COLLATE "C" NOT NULL,
    CONSTRAINT pk_asset_links PRIMARY KEY (target, asset_id)
);

-- Which tools gave an SBOM for an asset, be it an empty one.
CREATE TABLE graph.asset_sboms (
    asset_id    text COLLATE "C" NOT NULL,
    tool        text COLLATE "C" NOT NULL,
    fingerprint text             NOT NULL, -- of its components, which a repeat then leaves alone
    CONSTRAINT pk_asset_sboms PRIMARY KEY (asset_id, tool)
);

-- The packages in those SBOMs, once for each name they go by. They are neither assets nor events.
CREATE TABLE graph.asset_components (
    tenant_id  text COLLATE "C" NOT NULL,
    asset_type text COLLATE "C" NOT NULL,
    asset_id   text COLLATE "C" NOT NULL,
    tool       text COLLATE "C" NOT NULL,
    name       text COLLATE "C" NOT NULL,
    purl       text COLLATE "C" NOT NULL
);
CREATE INDEX ix_asset_components_asset ON graph.asset_components (asset_id, tool);
CREATE INDEX ix_asset_components_name ON graph.asset_components (tenant_id, name);
