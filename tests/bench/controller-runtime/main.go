// The benchmark's job on controller-runtime, set up for the least CPU and memory.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// Its reads share memory with the cache, so it copies an object before changing it.
type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var widget Widget
	if err := r.Get(ctx, request.NamespacedName, &widget); err != nil || widget.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.keepConfigMap(ctx, &widget); err != nil {
		return ctrl.Result{}, err
	}
	ready := WidgetStatus{ObservedGeneration: widget.Generation, Phase: "Ready"}
	if widget.Status == ready {
		return ctrl.Result{}, nil
	}
	edited := widget.DeepCopy()
	edited.Status = ready
	return ctrl.Result{}, r.Status().Update(ctx, edited)
}

func (r reconciler) keepConfigMap(ctx context.Context, widget *Widget) error {
	var stored corev1.ConfigMap
	err := r.Get(ctx, client.ObjectKeyFromObject(widget), &stored)
	absent := apierrors.IsNotFound(err)
	switch {
	case absent:
		stored.Name, stored.Namespace = widget.Name, widget.Namespace
	case err != nil:
		return err
	case metav1.IsControlledBy(&stored, widget) && maps.Equal(stored.Data, widget.Spec.Env):
		return nil
	}
	wanted := stored.DeepCopy()
	wanted.Data = maps.Clone(widget.Spec.Env)
	if err := ctrl.SetControllerReference(widget, wanted, r.Scheme()); err != nil {
		return err
	}
	if absent {
		return r.Create(ctx, wanted)
	}
	return r.Update(ctx, wanted)
}

func run(metricsAddress string) error {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return err
	}
	scheme.AddKnownTypes(groupVersion, &Widget{}, &WidgetList{})
	metav1.AddToGroupVersion(scheme, groupVersion)

	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	config.QPS = -1
	config.DisableCompression = true // It only costs CPU on loopback.
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: metricsAddress},
		Cache: cache.Options{
			DefaultTransform:             cache.TransformStripManagedFields(),
			DefaultUnsafeDisableDeepCopy: new(true),
		},
		Client: client.Options{Cache: &client.CacheOptions{EnableReadYourWritesConsistency: new(true)}},
	})
	if err != nil {
		return err
	}
	err = ctrl.NewControllerManagedBy(manager).
		For(&Widget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.ConfigMap{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: 16, UsePriorityQueue: new(true)}).
		Complete(reconciler{manager.GetClient()})
	if err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

func main() {
	metricsAddress := flag.String("metrics-bind-address", "0", "Where to serve /metrics; 0 for nowhere")
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := run(*metricsAddress); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
