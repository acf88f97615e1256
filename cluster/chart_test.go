//go:build linux

package cluster

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/internal/config"
)

const (
	chartDir       = "../deploy/helm/tabhutch"
	chartRequired  = "existingSecret: keys\nblobsUrl: s3://bucket/prefix?endpoint=https://s3.example:9000&region=r\nseccompProfile: tabhutch.json\n"
	chartPod       = "Deployment spec template spec "
	chartContainer = chartPod + "containers tabhutch "

	chartEverything = `
image: {tag: "1.2", pullSecrets: [registry]}
confinement: namespaces
runtimeClassName: kata
sessionDomain: s.example.com
settings: {pool: {warmMaxAgeMs: 7200000}, trustedProxies: [10.0.0.0/8]}
fleet: {leaseSeconds: 15, ipFamily: IPv6}
shutdown: {drainSeconds: 3600}
disruptionBudget: {maxUnavailable: 20%}
autoscaling: {enabled: true, sessionsPerPod: 6, queuedPerPod: 0.5}
ingress: {enabled: true, className: nginx, host: example.com, tlsSecret: tls}
networkPolicy:
  clients: [{namespaceSelector: {matchLabels: {team: a}}}]
  privateEgress: [{to: [{ipBlock: {cidr: 10.1.0.0/24}}], ports: [{port: 5432}]}]
serviceAccount: {annotations: {eks.amazonaws.com/role-arn: role}}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
alerts: {enabled: true, labels: {release: prometheus}}
dashboard: {enabled: true}
extraEnv: [{name: TABHUTCH_LOG, value: debug}]
extraVolumes: [{name: ca, configMap: {name: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /ca}]
podLabels: {team: a}
tolerations: [{key: browsers, operator: Exists}]
`
)

// chartObjects are those of a release, as the API server holds them, by kind.
type chartObjects map[string]any

func TestChartInstallsAndUpgrades(t *testing.T) {
	k := kubeStart(t)
	for _, kind := range []string{"ServiceMonitor", "PrometheusRule"} {
		k.run(t, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {plural: %[1]ss, kind: %[2]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, strings.ToLower(kind), kind), "kubectl", "create", "--filename=-")
	}
	k.run(t, `
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: fleet, labels: {pod-security.kubernetes.io/enforce: restricted}}}
  - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata}
`, "kubectl", "create", "--filename=-")
	k.run(t, "", "kubectl", "wait", "--for=condition=Established", "--all", "customresourcedefinitions")

	plain := chartApply(t, k, "")
	plain.want(t, map[string]string{
		"Deployment spec replicas":                             `3`,
		chartContainer + "securityContext seccompProfile type": `"Localhost"`,
		chartPod + "terminationGracePeriodSeconds":             `95`,
		chartPod + "volumes data emptyDir":                     `{}`,
		chartContainer + "lifecycle preStop sleep seconds":     `5`,
		chartContainer + "livenessProbe httpGet path":          `"/live"`,
		chartContainer + "readinessProbe httpGet path":         `"/ready?fleet=1"`,
		chartContainer + "env POD_IP valueFrom fieldRef":       `{"apiVersion":"v1","fieldPath":"status.podIP"}`,
		chartContainer + "env TABHUTCH_FLEET_ADDRESS value":    `"$(POD_IP):9223"`,
		chartContainer + "env TABHUTCH_STORAGE_KEY valueFrom":  `{"secretKeyRef":{"key":"TABHUTCH_STORAGE_KEY","name":"keys","optional":false}}`,
		chartContainer + "env AWS_ACCESS_KEY_ID valueFrom":     `{"secretKeyRef":{"key":"AWS_ACCESS_KEY_ID","name":"keys","optional":true}}`,
		"Service spec ports":                                   `[{"name":"http","port":9222,"protocol":"TCP","targetPort":"http"}]`,
		"PodDisruptionBudget spec maxUnavailable":              `1`,
		"NetworkPolicy spec policyTypes":                       `["Ingress"]`,
		"NetworkPolicy spec ingress 0":                         `{"ports":[{"port":9222,"protocol":"TCP"}]}`,
		"NetworkPolicy spec ingress 1 ports":                   `[{"port":9223,"protocol":"TCP"}]`,
		"Ingress":                                              `null`,
	})
	own := plain.text("Deployment spec template metadata labels")
	plain.want(t, map[string]string{
		"Service spec selector":                                       own,
		"PodDisruptionBudget spec selector matchLabels":               own,
		"NetworkPolicy spec podSelector matchLabels":                  own,
		"NetworkPolicy spec ingress 1 from 0 podSelector matchLabels": own,
	})
	if cfg := plain.settings(t, "10.2.3.4"); cfg.DrainTimeoutMs.Duration() != 30*time.Second || plain.text(chartContainer+"ports http containerPort") != fmt.Sprint(cfg.Port) {
		t.Errorf("the server would drain for %d ms and listen on %d", cfg.DrainTimeoutMs, cfg.Port)
	}
	if err := plain.admit(k); err != nil {
		t.Errorf("the default pod does not meet the restricted standard: %v", err)
	}
	if !plain.settings(t, "10.2.3.4").Chrome.RequireSandbox {
		t.Error("the default pod would go on without the sandbox")
	}

	trusting := chartApply(t, k, `{seccompProfile: "", requireSandbox: false}`)
	trusting.want(t, map[string]string{chartContainer + "securityContext seccompProfile": `{"type":"RuntimeDefault"}`})
	if err := trusting.admit(k); err != nil || trusting.settings(t, "10.2.3.4").Chrome.RequireSandbox {
		t.Errorf("the pod that goes without the sandbox requires it, or is not admitted: %v", err)
	}

	full := chartApply(t, k, chartEverything)
	full.want(t, map[string]string{
		chartPod + "terminationGracePeriodSeconds":                       `3665`,
		chartPod + "runtimeClassName":                                    `"kata"`,
		chartPod + "hostUsers":                                           `false`,
		chartPod + "tolerations 0 key":                                   `"browsers"`,
		chartContainer + "image":                                         `"ghcr.io/tabhutch/tabhutch:1.2"`,
		chartContainer + "securityContext procMount":                     `"Unmasked"`,
		chartContainer + "securityContext seccompProfile":                `{"localhostProfile":"tabhutch.json","type":"Localhost"}`,
		chartContainer + "env TABHUTCH_FLEET_ADDRESS value":              `"[$(POD_IP)]:9223"`,
		chartContainer + "env TABHUTCH_FLEET_LEASE_MS value":             `"15000"`,
		"PodDisruptionBudget spec maxUnavailable":                        `"20%"`,
		"HorizontalPodAutoscaler spec scaleTargetRef name":               full.text("Deployment metadata name"),
		"HorizontalPodAutoscaler spec metrics 0 resource name":           `"cpu"`,
		"HorizontalPodAutoscaler spec metrics 1 pods":                    `{"metric":{"name":"tabhutch_sessions_queued"},"target":{"averageValue":"500m","type":"AverageValue"}}`,
		"HorizontalPodAutoscaler spec metrics 2 pods metric":             `{"name":"tabhutch_sessions_running"}`,
		"Ingress spec tls":                                               `[{"hosts":["example.com","*.s.example.com"],"secretName":"tls"}]`,
		"Ingress spec rules 1 host":                                      `"*.s.example.com"`,
		"Ingress spec rules 1 http paths 0 backend service name":         full.text("Service metadata name"),
		"NetworkPolicy spec policyTypes":                                 `["Ingress","Egress"]`,
		"NetworkPolicy spec ingress 0 from":                              `[{"namespaceSelector":{"matchLabels":{"team":"a"}}}]`,
		"NetworkPolicy spec egress 3 ports 0 port":                       `5432`,
		"ServiceAccount metadata annotations eks.amazonaws.com/role-arn": `"role"`,
		"ServiceMonitor metadata labels release":                         `"prometheus"`,
		"ServiceMonitor spec selector matchLabels":                       own,
		"ServiceMonitor spec endpoints 0 authorization credentials":      `{"key":"TABHUTCH_TOKEN","name":"keys"}`,
		"PrometheusRule spec groups 0 rules 1 expr":                      `"up{namespace=\"fleet\", job=\"a-tabhutch\"} == 0"`,
		"Dashboard metadata labels grafana_dashboard":                    `"1"`,
	})
	if kubeValue(full["Dashboard"], "data tabhutch.json") != chartRead(t, chartDir+"/dashboard.json") {
		t.Error("the ConfigMap does not hold the dashboard")
	}
	cfg := full.settings(t, "fd00::4")
	if got := fmt.Sprintln(cfg.ExternalAddress, cfg.SessionDomain, cfg.DrainTimeoutMs.Duration(), cfg.Pool.WarmMaxAgeMs.Duration(), cfg.Log); got != "https://example.com s.example.com 1h0m0s 2h0m0s debug\n" {
		t.Errorf("the server would read %s", got)
	}
	if sum := "Deployment spec template metadata annotations checksum/settings"; full.text(sum) == plain.text(sum) {
		t.Error("new settings would not restart the pods")
	}
	if err := full.admit(k); err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
		t.Errorf("confinement: namespaces in a restricted namespace: %v", err)
	}
	k.run(t, "", "kubectl", "label", "namespace", "fleet", "pod-security.kubernetes.io/enforce=privileged", "--overwrite")
	if err := full.admit(k); err != nil {
		t.Error(err)
	}

	// As the autoscaler would.
	k.run(t, "", "kubectl", "scale", "--namespace=fleet", "deployment/a-tabhutch", "--replicas=7")
	memory := chartApply(t, k, `
confinement: memory
seccompProfile: ""
settings: {checkpoint: {fidelity: memory}}
autoscaling: {enabled: true}
shutdown: {delaySeconds: 0}
networkPolicy: {enabled: false}
image: {digest: "sha256:`+strings.Repeat("a", 64)+`"}`)
	memory.want(t, map[string]string{
		"Deployment spec replicas":                      `7`,
		chartPod + "hostUsers":                          `null`,
		chartContainer + "lifecycle":                    `null`,
		chartContainer + "image":                        `"ghcr.io/tabhutch/tabhutch@sha256:` + strings.Repeat("a", 64) + `"`,
		chartContainer + "securityContext runAsUser":    `0`,
		chartContainer + "securityContext capabilities": `{"add":["SYS_ADMIN","NET_ADMIN","SYS_PTRACE","SYS_TIME"]}`,
		"NetworkPolicy":                                 `null`,
		"Ingress":                                       `null`,
	})
	if memory.settings(t, "10.2.3.4").Chrome.RequireSandbox {
		t.Error("confinement: memory would refuse fidelity memory")
	}
	if err := memory.admit(k); err != nil {
		t.Error(err)
	}

	k.run(t, "", "helm", "uninstall", "a", "--namespace=fleet")
	if left := chartList(t, k); len(left) > 0 {
		t.Errorf("uninstalling left %v", left)
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	k := kubeAPI{home: t.TempDir()}
	for values, want := range map[string]string{
		`existingSecret: ""`:                                                 "existingSecret is required",
		`blobsUrl: ""`:                                                       "blobsUrl is required",
		`blobsUrl: https://bucket`:                                           "/blobsUrl",
		`blobsUrl: s3://id:secret@bucket`:                                    "/blobsUrl",
		`replicaCount: 2`:                                                    "'replicaCount' not allowed",
		`confinement: none`:                                                  "/confinement",
		`image: {tag: 1.10}`:                                                 "/image/tag",
		`shutdown: {saveSeconds: 0}`:                                         "/shutdown/saveSeconds",
		`disruptionBudget: {maxUnavailable: 0}`:                              "/disruptionBudget/maxUnavailable",
		`sessionDomain: "*.example.com"`:                                     "/sessionDomain",
		`ingress: {enabled: true}`:                                           "needs ingress.host",
		`confinement: memory`:                                                "seccompProfile does not go with",
		`seccompProfile: ""`:                                                 "blocks Chromium's sandbox",
		`settings: {chrome: {requireSandbox: false}}`:                        "use the value requireSandbox",
		`alerts: {enabled: true}`:                                            "needs serviceMonitor.enabled",
		`settings: {token: secret}`:                                          "use the value existingSecret",
		`settings: {storage: {key: secret}}`:                                 "use the value existingSecret",
		`settings: {checkpoint: {fidelity: memory}}`:                         "needs confinement: memory",
		`autoscaling: {enabled: true, minReplicas: 11}`:                      "above autoscaling.maxReplicas",
		`autoscaling: {enabled: true, cpuPercent: 0}`:                        "needs one of",
		`{autoscaling: {enabled: true}, resources: {requests: {cpu: null}}}`: "needs resources.requests.cpu",
		`{sessionDomain: example.com, ingress: {enabled: true, host: a.example.com}}`: "a.example.com is under sessionDomain",
	} {
		if _, err := chartHelm(t, k, values, "template"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", values, err, want)
		}
	}
}

func chartHelm(t *testing.T, k kubeAPI, values string, command ...string) (string, error) {
	t.Helper()
	dir, err := filepath.Abs(chartDir)
	if err != nil {
		t.Fatal(err)
	}
	return k.try(values, "helm", append(command, "a", dir, "--namespace=fleet", "--values="+kubeWrite(t, k.home, "required.yaml", chartRequired), "--values=-")...)
}

func chartApply(t *testing.T, k kubeAPI, values string) chartObjects {
	t.Helper()
	if _, err := chartHelm(t, k, values, "upgrade", "--install"); err != nil {
		t.Fatal(err)
	}
	return chartList(t, k)
}

func chartList(t *testing.T, k kubeAPI) chartObjects {
	t.Helper()
	var list struct{ Items []map[string]any }
	out := k.run(t, "", "kubectl", "get", "--namespace=fleet", "--selector=app.kubernetes.io/instance=a", "--output=json",
		"deployments,services,configmaps,serviceaccounts,pdb,hpa,ingresses,networkpolicies,servicemonitors,prometheusrules")
	if err := json.Unmarshal([]byte(out), &list); err != nil {
		t.Fatal(err)
	}
	objects := chartObjects{}
	for _, item := range list.Items {
		kind := fmt.Sprint(item["kind"])
		if kubeValue(item, "metadata name") == "a-tabhutch-dashboard" {
			kind = "Dashboard"
		}
		objects[kind] = item
	}
	return objects
}

func (o chartObjects) value(path string) any { return kubeValue(map[string]any(o), path) }

func (o chartObjects) text(path string) string {
	text, _ := json.Marshal(o.value(path))
	return string(text)
}

func (o chartObjects) want(t *testing.T, byPath map[string]string) {
	t.Helper()
	for path, want := range byPath {
		if got := o.text(path); got != want {
			t.Errorf("%s = %s, want %s", path, got, want)
		}
	}
}

// admit offers the Deployment's pod, as its controller would. Pods are checked more closely than templates.
func (o chartObjects) admit(k kubeAPI) error {
	pod := `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": "fleet"}, "spec": ` + o.text(chartPod) + `}`
	_, err := k.try(pod, "kubectl", "create", "--dry-run=server", "--filename=-")
	return err
}

// settings loads what a pod would give the server. A variable that is no setting makes a note, and so fails the test.
func (o chartObjects) settings(t *testing.T, podIP string) config.Config {
	t.Helper()
	secret := map[any]string{
		"TABHUTCH_TOKEN":       strings.Repeat("t0ken", 8),
		"TABHUTCH_STORAGE_KEY": "JBSWY3DPEHPK3PXPGEZDGNBVGY3TQOJQ",
		"TABHUTCH_STORE_URL":   "postgres://user:password@db.example/tabhutch",
	}
	var env []string
	for _, variable := range o.value(chartContainer + "env").([]any) {
		value, plain := kubeValue(variable, "value").(string)
		if !plain {
			value = secret[kubeValue(variable, "valueFrom secretKeyRef key")]
		}
		name := kubeValue(variable, "name").(string)
		if strings.HasPrefix(name, "TABHUTCH_") && value == "" {
			t.Errorf("%s has no value", name)
		}
		env = append(env, name+"="+strings.ReplaceAll(value, "$(POD_IP)", podIP))
	}
	o.want(t, map[string]string{
		chartContainer + "env TABHUTCH_CONFIG value":       `"/etc/tabhutch/tabhutch.yml"`,
		chartContainer + "volumeMounts settings mountPath": `"/etc/tabhutch"`,
		chartPod + "volumes settings configMap name":       o.text("ConfigMap metadata name"),
	})
	file := kubeWrite(t, t.TempDir(), "tabhutch.yml", o.value("ConfigMap data tabhutch.yml").(string))
	cfg, notes, err := config.Load(config.Sources{File: file, Env: env})
	if err != nil || len(notes) > 0 {
		t.Errorf("the server would start with the error %v and the notes %q", err, notes)
	}
	return cfg
}
