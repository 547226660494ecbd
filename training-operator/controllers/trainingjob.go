package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/quintet-ml/quintet/shared/conditions"
	"github.com/quintet-ml/quintet/shared/engine"
	"github.com/quintet-ml/quintet/shared/operator"
	"github.com/quintet-ml/quintet/training-operator/api/v1beta1"
)

// +kubebuilder:rbac:groups=kubeflow.org,resources=trainingjobs,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=kubeflow.org,resources=trainingjobs/status;trainingjobs/finalizers,verbs=update

// recheckAfter is for obstacles whose end no watch reports.
const recheckAfter = 15 * time.Second

// TrainingJobReconciler runs each TrainingJob as one child job, and mirrors that child's status.
type TrainingJobReconciler struct {
	// Managers are the known frameworks. Nil means JobManagers().
	Managers []JobManager
	// EnabledSchemes are the frameworks to serve. Empty means all.
	EnabledSchemes Schemes
	// ExternalSchemes are those whose jobs Kubeflow's operator runs.
	ExternalSchemes Schemes

	client         client.Client
	live           client.Reader
	recorder       record.EventRecorder
	enabledSchemes map[string]framework
}

type framework struct {
	JobManager
	kind     string
	external bool
	// watch starts watching the kind, once its CRD is there.
	watch func() error
}

// obstacle is an error that shows in the TrainingJob's status.
type obstacle struct{ engine.Notice }

func (o obstacle) Error() string { return o.Message }

func blocked(reason, format string, args ...any) error {
	return obstacle{engine.Notice{Reason: reason, Message: fmt.Sprintf(format, args...)}}
}

// SetupWithManager adds the controller to a manager whose scheme has v1beta1 and the frameworks' kinds.
func (r *TrainingJobReconciler) SetupWithManager(mgr ctrl.Manager) error {
	if r.Managers == nil {
		r.Managers = JobManagers()
	}
	r.client, r.live, r.enabledSchemes = mgr.GetClient(), mgr.GetAPIReader(), map[string]framework{}
	r.recorder = mgr.GetEventRecorderFor("trainingjob-controller") //nolint:staticcheck // Only this API fills the source that users filter on.
	controller, err := ctrl.NewControllerManagedBy(mgr).For(&v1beta1.TrainingJob{}).Build(r)
	if err != nil {
		return err
	}
	for _, manager := range r.Managers {
		if !r.EnabledSchemes.Enables(manager.Scheme()) {
			continue
		}
		kind, err := apiutil.GVKForObject(manager.NewJob(), mgr.GetScheme())
		if err != nil {
			return err
		}
		// A child has its parent's name, and so has a stranger whose going frees that name.
		children := source.Kind(mgr.GetCache(), manager.NewJob(), handler.EventHandler(&handler.EnqueueRequestForObject{}))
		r.enabledSchemes[manager.Scheme()] = framework{
			JobManager: manager, kind: kind.Kind, external: slices.Contains(r.ExternalSchemes, manager.Scheme()),
			watch: operator.OnceServed(mgr.GetRESTMapper(), kind, func() error { return controller.Watch(children) }),
		}
	}
	return nil
}

// Reconcile implements reconcile.Reconciler.
func (r *TrainingJobReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	job := &v1beta1.TrainingJob{}
	if err := r.client.Get(ctx, request.NamespacedName, job); err != nil || job.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if job.Status.Conditions.Finished() {
		return r.expire(ctx, job)
	}

	before := job.Status.DeepCopy()
	var ignored []string
	var err error
	if !hasEnded(job.Status.Status) {
		ignored, err = r.follow(ctx, job)
	}
	var found obstacle
	if err != nil && !errors.As(err, &found) {
		return ctrl.Result{}, err
	}
	summarize(&job.Status, found.Notice, ignored, time.Now())
	if !equality.Semantic.DeepEqual(before, &job.Status) {
		if err := r.client.Status().Update(ctx, job); apierrors.IsConflict(err) {
			return ctrl.Result{RequeueAfter: time.Second}, nil
		} else if err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		if old := before.Conditions.Find(conditions.Blocked); found.Reason != "" && (old == nil || old.Reason != found.Reason) {
			r.recorder.Event(job, corev1.EventTypeWarning, found.Reason, conditions.Clip(found.Message))
		}
	}
	if found.Reason != "" {
		return ctrl.Result{RequeueAfter: recheckAfter}, nil
	}
	return ctrl.Result{}, nil
}

// follow makes or updates the child, and copies its status. It returns the fields that have no effect.
func (r *TrainingJobReconciler) follow(ctx context.Context, job *v1beta1.TrainingJob) (ignored []string, err error) {
	f, err := r.frameworkOf(job)
	if err != nil {
		return nil, err
	}
	wanted, ignored := f.childFor(job)
	child, err := r.findChild(ctx, job, f)
	switch {
	case err != nil:
		return ignored, err
	case hadChild(job) && (child == nil || !metav1.IsControlledBy(child, job)):
		markLost(&job.Status, f.kind, time.Now())
		return ignored, nil
	case child == nil:
		child, err = wanted, r.create(ctx, job, f, wanted)
		if err != nil {
			return ignored, err
		}
	case !metav1.IsControlledBy(child, job):
		return ignored, blocked(engine.ErrResourceExists, "a %s named %s exists and doesn't belong to this TrainingJob: delete it, or choose another name", f.kind, job.Name)
	case !strings.EqualFold(strings.TrimSpace(job.Spec.Type), f.Scheme()):
		err = blocked("TypeChanged", "the job runs as a %s, so spec.type can't change: set it back to %s", f.kind, f.Scheme())
	default:
		err = r.sync(ctx, f, child, wanted)
	}
	job.Status.Child = &v1beta1.ChildReference{Type: f.Scheme(), UID: child.GetUID()}
	job.Status.Status = new(f.Status(child))
	job.Status.Status.Ledger = nil
	return ignored, err
}

func (r *TrainingJobReconciler) frameworkOf(job *v1beta1.TrainingJob) (framework, error) {
	scheme := strings.ToLower(strings.TrimSpace(job.Spec.Type))
	if job.Status.Child != nil {
		scheme = job.Status.Child.Type
	}
	f, enabled := r.enabledSchemes[scheme]
	switch known := schemesOf(r.Managers); {
	case !slices.Contains(known, scheme):
		return f, blocked("UnknownType", "spec.type is %q: use %s", job.Spec.Type, strings.Join(known, " or "))
	case !enabled:
		return f, blocked("TypeDisabled", "the operator's --enable-schemes leaves out %s", scheme)
	}
	err := f.watch()
	if meta.IsNoMatchError(err) {
		err = blocked("KindMissing", "the cluster has no %s CRD: install Kubeflow's training operator, or turn ours on with %s.enabled", f.kind, scheme)
	}
	return f, err
}

// findChild returns the job of the child's name, or nil. Since a lot follows from its absence, that is read live.
func (r *TrainingJobReconciler) findChild(ctx context.Context, job *v1beta1.TrainingJob, f framework) (client.Object, error) {
	child := f.NewJob()
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(job), child); err == nil && metav1.IsControlledBy(child, job) {
		return child, nil
	}
	child = f.NewJob()
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(job), child); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return child, nil
}

func (r *TrainingJobReconciler) create(ctx context.Context, job *v1beta1.TrainingJob, f framework, child client.Object) error {
	// A stale TrainingJob may not show that it has had its child.
	current := &v1beta1.TrainingJob{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(job), current); err != nil {
		return err
	} else if current.UID != job.UID || hadChild(current) {
		return errors.New("the cache is behind")
	}
	if err := errors.Join(stampSynced(child), ctrl.SetControllerReference(job, child, r.client.Scheme())); err != nil {
		return err
	}
	if err := r.client.Create(ctx, child); err != nil {
		return refusedAs("Create", f.kind, err)
	}
	r.recorder.Eventf(job, corev1.EventTypeNormal, "Created", "Created %s %s", f.kind, job.Name)
	return nil
}

func refusedAs(reason, kind string, err error) error {
	if engine.IsRefusal(err) {
		return blocked(reason, "the %s was refused: %v", kind, err)
	}
	return err
}

// expire applies the TTL, now that the outcome is on record.
func (r *TrainingJobReconciler) expire(ctx context.Context, job *v1beta1.TrainingJob) (ctrl.Result, error) {
	ttl := job.Spec.RunPolicy.TTLSecondsAfterFinished
	if ttl == nil || job.Status.Status == nil || job.Status.Status.CompletionTime == nil {
		return ctrl.Result{}, nil
	}
	left := time.Until(job.Status.Status.CompletionTime.Add(time.Duration(*ttl) * time.Second))
	if left > 0 {
		return ctrl.Result{RequeueAfter: left}, nil
	}
	var expired client.Object = job
	if !job.Spec.DeleteAfterTTL {
		f, err := r.frameworkOf(job)
		if errors.As(err, &obstacle{}) {
			return ctrl.Result{}, nil
		} else if err != nil {
			return ctrl.Result{}, err
		}
		expired = f.NewJob()
		if err := r.client.Get(ctx, client.ObjectKeyFromObject(job), expired); err != nil || !metav1.IsControlledBy(expired, job) {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.client.Delete(ctx, expired,
		client.Preconditions{UID: new(expired.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}
